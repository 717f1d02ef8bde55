package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/proc"
)

// Request is one run of an agent.
type Request struct {
	Prompt string
	Model  string // as returned by Agent.Model
	Effort Effort // lowered to a level that the CLI has, and ignored if it has none
	// MCPConfig names a JSON file below Root. If it is there, the agent gets its mcpServers.
	MCPConfig string

	Dir  string    // where the agent works
	Root string    // the user's checkout, where relative commands are found
	Env  []string  // added to the inherited environment
	Log  io.Writer // if set, receives stdout and stderr as they come

	Timeout time.Duration // for the whole run; zero means none
	Idle    time.Duration // for silence outside a tool call; zero means none
	IdleSet bool          // the user chose Idle, so it applies to text agents too

	// Stop is closed when the agent has signalled that it is done. It is then
	// ended after a short grace, with the outcome Finished.
	Stop <-chan struct{}
	// StopOn does the same for a line of the agent's own text. That line is
	// then part of Result.Message.
	StopOn func(line string) bool

	Hold     *os.File // see proc.Cmd
	Writable []string // see proc.Cmd
}

// Run starts the agent, passes its events to emit one at a time, and returns
// when it and all that it started have ended. The error is nil unless Ralph
// itself failed: a cancelled ctx gives Interrupted, a missing program NeedsUser.
func (a *Agent) Run(ctx context.Context, req Request, emit func(Event)) (Result, error) {
	dir, err := filepath.Abs(req.Dir)
	if err != nil {
		return Result{}, fmt.Errorf("run %s: %w", a.Name(), err)
	}
	req.Dir = dir
	env := a.environment(os.Environ())
	env.set(req.Env)

	program, problem := a.program(req.Root, env)
	if problem != nil {
		return Result{Outcome: NeedsUser, Detail: problem.What, Cure: problem.Cure}, nil
	}
	l := &launch{env: env}
	defer l.close()
	err = l.build(a.profile, program, req)
	if bad, ok := errors.AsType[*settingsError](err); ok {
		return Result{Outcome: NeedsUser, Detail: bad.Error(), Cure: "correct that file"}, nil
	}
	if err != nil {
		return Result{}, fmt.Errorf("prepare %s: %w", a.Name(), err)
	}
	if req.Writable != nil {
		req.Writable = a.admit(l, req.Writable)
	}
	result, err := a.execute(ctx, l, req, emit)
	if l.after != nil {
		l.after(&result)
	}
	result.Usage.CostUSD = a.cost(req.Model, result)
	if err != nil {
		return result, fmt.Errorf("run %s: %w", a.Name(), err)
	}
	return result, nil
}

// admit readies a confined run, and returns all that it may write to.
func (a *Agent) admit(l *launch, writable []string) []string {
	for _, dir := range a.state(l.env).needed {
		// A confined CLI cannot make these. If Ralph cannot either, the CLI says so.
		_ = os.MkdirAll(dir, 0o700)
	}
	if l.scratch == "" {
		return writable
	}
	return append(slices.Clone(writable), l.scratch)
}

func (a *Agent) execute(ctx context.Context, l *launch, req Request, emit func(Event)) (Result, error) {
	runCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := newWatcher(l.format, req, emit, cancel)
	go w.awaitStop(runCtx, req.Stop)

	cmd := proc.Cmd{
		Args: l.args, Dir: req.Dir, Env: l.env.list(), Hold: req.Hold, Writable: req.Writable,
		Stdin: strings.NewReader(l.stdin), Stdout: w.writer(w.stdout), Stderr: w.writer(w.stderr),
	}
	hangUp := func() {}
	if client, ok := w.decoder.(*acpClient); ok {
		cmd.Stdin, hangUp = client.connect(req, l.session)
	}
	code, err := a.start(runCtx, cmd)
	hangUp()
	w.close()

	result := w.transcript.result()
	result.ExitCode = code
	var limit timeLimitError
	switch {
	case err == nil:
		a.conclude(&result, w.exited(code))
	case ctx.Err() != nil:
		result.Outcome = Interrupted
	case errors.Is(err, errLingered), errors.As(err, &limit) && (w.transcript.over() || w.transcript.mayEnd):
		result.ExitCode = 0
		a.conclude(&result, w.transcript.failure)
	case limit != "" && w.transcript.retry != nil:
		a.conclude(&result, w.transcript.retry) // the time went on waiting for the provider
	case limit != "":
		result.Outcome, result.Detail = TimedOut, limit.Error()
	case errors.Is(err, proc.ErrNotFound):
		result.Outcome, result.Detail, result.Cure = NeedsUser, err.Error(), a.profile.install
	default:
		return result, err
	}
	return result, nil
}

// conclude sets the outcome that follows from f, which is nil after a normal end.
func (a *Agent) conclude(r *Result, f *fault) {
	if f == nil {
		r.Outcome = Finished
		return
	}
	r.Detail, r.Cure = oneLine(f.text), a.cure(f.cause)
	switch f.cause {
	case causeUnknown:
		r.Outcome = Failed
	case causeLimit:
		r.Outcome, r.ResetAt = UsageLimit, f.resetAt
	case causeOutage:
		r.Outcome, r.Throttled = Transient, f.throttled()
	case causeOverflow:
		r.Outcome = ContextOverflow
	default:
		r.Outcome = NeedsUser
	}
}

// cure returns what the user can do about a cause, if anything.
func (a *Agent) cure(c cause) string {
	name := a.Name()
	table := "under [agents." + name + "] in ralph.toml"
	switch c {
	case causeOverflow:
		return "split the task into smaller ones"
	case causeLogin:
		return a.profile.login
	case causeCredit:
		return "add credit to the account that " + name + " uses, or raise its spending cap"
	case causePlan:
		return "renew or upgrade the plan that " + name + " uses, give it an API key, or choose another agent"
	case causeRetired:
		return "set GEMINI_API_KEY to a paid key, or use its successor with --agent agy"
	case causeModel:
		return "name a model that " + name + " offers, with --model or " + table
	case causeEffort:
		return "name an effort that the model of " + name + " offers, or none"
	case causeDisk:
		return "let " + name + " write there; in the sandbox, add the path to writable under [workspace] in ralph.toml"
	case causeSetup:
		return "update " + name + ", or set command and format " + table
	default:
		return ""
	}
}
