package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/proc"
)

// Request is one run of an agent.
type Request struct {
	Prompt string
	Model  string    // as returned by Agent.Model
	Dir    string    // where the agent works
	Root   string    // the user's checkout, where relative commands are found
	Env    []string  // added to the inherited environment
	Log    io.Writer // if set, receives stdout and stderr as they come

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
	if req.Writable != nil {
		for _, dir := range a.profile.state.in(env) {
			// A confined CLI cannot make these. If Ralph cannot either, the CLI says so.
			_ = os.MkdirAll(dir, 0o700)
		}
	}
	l, err := a.launch(program, req)
	if err != nil {
		return Result{}, err
	}
	result, err := a.execute(ctx, l, env, req, emit)
	if l.after != nil {
		l.after(&result)
	}
	if a.profile.provider != nil {
		result.Usage.CostUSD = nil
	}
	if err != nil {
		return result, fmt.Errorf("run %s: %w", a.Name(), err)
	}
	return result, nil
}

func (a *Agent) execute(ctx context.Context, l launch, env environment, req Request, emit func(Event)) (Result, error) {
	runCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := newWatcher(l.format, req, emit, cancel)
	go w.awaitStop(runCtx, req.Stop)

	cmd := proc.Cmd{
		Args: l.args, Dir: req.Dir, Env: env.list(), Hold: req.Hold, Writable: req.Writable,
		Stdin: strings.NewReader(l.stdin), Stdout: w.writer(w.stdout), Stderr: w.writer(w.stderr),
	}
	hangUp := func() {}
	if client, ok := w.decoder.(*acpClient); ok {
		req.Model = l.sessionModel
		cmd.Stdin, hangUp = client.connect(req)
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
	case errors.Is(err, errLingered), errors.As(err, &limit) && w.transcript.over():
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
	r.Detail = oneLine(f.text)
	switch f.cause {
	case causeUnknown:
		r.Outcome = Failed
	case causeLimit:
		r.Outcome, r.ResetAt = UsageLimit, f.resetAt
	case causeOutage:
		r.Outcome = Transient
	case causeOverflow:
		r.Outcome, r.Cure = ContextOverflow, "split the task into smaller ones"
	case causeLogin:
		r.Outcome, r.Cure = NeedsUser, a.profile.login
	case causeCredit:
		r.Outcome, r.Cure = NeedsUser, "add credit to the account that "+a.Name()+" uses"
	case causeModel:
		r.Outcome, r.Cure = NeedsUser, "name a model that "+a.Name()+" offers, with --model or under [agents."+a.Name()+"] in ralph.toml"
	case causeDisk:
		r.Outcome, r.Cure = NeedsUser, "let "+a.Name()+" write there; under --sandbox, add the path to writable under [workspace] in ralph.toml"
	case causeSetup:
		r.Outcome, r.Cure = NeedsUser, "update "+a.Name()+", or set command and format under [agents."+a.Name()+"] in ralph.toml"
	}
}
