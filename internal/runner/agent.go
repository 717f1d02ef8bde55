package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/file/excerpt"
	"ralph/internal/file/textfile"
	"ralph/internal/journal"
	"ralph/internal/memory"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Bounds on what a step brings back, and so on the journal's growth.
const (
	maxMessage = 32 << 10
	maxOutput  = 256 << 10
)

func (l *Local) agent(ctx context.Context, r run, log io.Writer) (step.Result, error) {
	a, err := agent.New(r.Agent, l.config.Agents[r.Agent])
	if err != nil {
		return step.Result{Result: agent.Result{Outcome: agent.NeedsUser, Detail: err.Error()}}, nil
	}
	r.Prompt += l.mask.Mask(setupNote(r.slot))
	if err := os.WriteFile(l.dir.StepFile(r.ID, journal.PromptFile), []byte(l.mask.Mask(r.Prompt)), 0o600); err != nil {
		return step.Result{}, err
	}
	base, err := l.command(r, a.StateDirs(os.Environ()))
	if err != nil {
		return step.Result{}, err
	}
	req := agent.Request{
		Prompt: r.Prompt, Model: a.Model(r.Model), Effort: r.Effort, MCPConfig: r.Step.MCPConfig,
		Dir: base.Dir, Root: l.machine.repo.Root, Log: log,
		Timeout: l.config.Limits.Step, Idle: l.config.Limits.Idle, IdleSet: l.config.Limits.IdleSet,
		Env: base.Env, Hold: base.Hold, Writable: base.Writable,
	}
	if req.StopOn, err = stopLine(r.Step, a); err != nil {
		return step.Result{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if r.Step.Signal != "" {
		req.Stop = awaitSignal(ctx, r.slot.Folder(), r.Step.Signal)
	}
	since := Outdate(r.slot.Folder(), r.Step)
	ended, err := a.Run(ctx, req, func(e agent.Event) {
		e.Text = l.mask.Mask(e.Text)
		r.observer.Activity(r.ID, e)
	})
	if err != nil {
		return step.Result{}, err
	}
	if err := r.slot.MakeRoom(r.job.Inputs); err != nil {
		return step.Result{}, err
	}
	// The user may have saved a key meanwhile. A failure only masks more, and the result is paid for.
	_ = l.mask.Refresh(context.WithoutCancel(ctx))
	result := Read(l.mask, r.Step, ended)
	result.Files = Written(r.slot.Folder(), r.Step, since, l.mask.Mask)
	result.Unfounded = missingFiles(ctx, l.machine.repo, r, result)
	result.Left, err = r.slot.Folder().Read(r.job.Watch)
	return result, err
}

// setupNote returns the section of a prompt that tells of a failed setup, if any.
func setupNote(slot workspace.Slot) string {
	failed := slot.FailedSetup()
	if failed == nil {
		return ""
	}
	output := strings.ReplaceAll(strings.TrimSpace(failed.Output), "\n", "\n> ")
	return fmt.Sprintf(
		"\n## The setup command fails on this work\n\n"+
			"`%s` passes on the branch, but not with this task's changes, so what is installed here is the branch's. "+
			"The work cannot land until it passes. It printed:\n\n> %s\n",
		failed.Run,
		output,
	)
}

// Read returns what an agent's run amounts to. Only a run that finished can
// claim or ask.
func Read(mask *secret.Masker, s step.Step, ended agent.Result) step.Result {
	ended.Message, ended.Detail = mask.Mask(ended.Message), mask.Mask(ended.Detail)
	result := step.Result{Result: ended}
	if ended.Outcome == agent.Finished {
		result.Question = excerpt.Of(step.Question(ended.Message), maxMessage)
		result.Claimed = step.Claims(ended.Message, s.Phrases)
		result.Notes = memory.FromMessage(ended.Message)
	}
	result.Message = excerpt.Of(ended.Message, maxMessage)
	return s.Conclude(result)
}

// stopLine returns the test for a line with which the agent has said its last.
// An agent that prints plain text has no other way to report a result than its
// claim, so that is one too.
func stopLine(s step.Step, a *agent.Agent) (func(string) bool, error) {
	claims := func(line string) bool { return a.Plain() && step.Claims(line, s.Phrases) }
	if s.SignalLine == "" {
		return claims, nil
	}
	signal, err := regexp.Compile(s.SignalLine)
	if err != nil {
		return nil, fmt.Errorf("read the signal line: %w", err)
	}
	return func(line string) bool { return claims(line) || signal.MatchString(strings.TrimSpace(line)) }, nil
}

// awaitSignal returns a channel that is closed once a file holds whole JSON.
func awaitSignal(ctx context.Context, slot workspace.Folder, name string) <-chan struct{} {
	signalled := make(chan struct{})
	go func() {
		for poll := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-poll:
			}
			if data, _ := slot.File(name); json.Valid(textfile.Decode(data)) { // an unreadable file is no signal
				close(signalled)
				return
			}
		}
	}()
	return signalled
}
