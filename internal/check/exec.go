package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/check/results"
	"ralph/internal/proc"
)

var errTimeLimit = errors.New("check exceeded its time limit")

// Exec runs the check in the shell, with CI=true. base gives the repository's
// root, the environment and the confinement; its Stdout, if any, receives all
// the output. The check's own timeout replaces limit, and zero means none.
//
// A check that fails or runs out of time is a Result. The error is for
// cancellation and for a failure to run it at all.
func (c Check) Exec(ctx context.Context, base proc.Cmd, limit time.Duration) (Result, error) {
	result, err := c.run(ctx, c.command(base), limit)
	if result.Passed {
		result.Output = ""
	}
	return result, err
}

// An Outcome is all that one run of a check showed. Its Result goes by the
// exit code alone, and has its output even if it passed.
type Outcome struct {
	Result
	Tests *results.Set // never nil
	// Complaints is empty if the check passed.
	Complaints Complaints
}

// Masked returns the outcome with all its text passed through mask.
func (o Outcome) Masked(mask func(string) string) Outcome {
	tests := &results.Set{Runners: o.Tests.Runners, Problem: mask(o.Tests.Problem)}
	for t, status := range o.Tests.All() {
		_ = tests.Add(results.Test{Suite: t.Suite, Name: mask(t.Name)}, status) // there are no more than before
	}
	complaints := Complaints{}
	for gist, lines := range o.Complaints {
		if text := strings.Join(lines, "\n"); mask(text) != text {
			lines = strings.Split(mask(text), "\n")
			gist = gistOf(lines[0])
		}
		complaints[gist] = lines
	}
	o.Output, o.Tests, o.Complaints = mask(o.Output), tests, complaints
	return o
}

// Observe is [Check.Exec] with results test by test. scratch and only are
// those of [results.Options].
func (c Check) Observe(
	ctx context.Context, base proc.Cmd, limit time.Duration, scratch string, only []results.Test,
) (Outcome, error) {
	cmd := c.command(base)
	collector, err := results.Start(results.Options{
		Scratch: scratch, Dir: cmd.Dir, Env: cmd.Env, Command: c.Run, Report: c.Report, Only: only,
	})
	if err != nil {
		return Outcome{}, err
	}
	var output transcript
	cmd.Env, cmd.Stdout = collector.Env, io.MultiWriter(collector, &output, cmd.Stdout)
	if cmd.Writable != nil {
		cmd.Writable = append(slices.Clip(cmd.Writable), scratch)
	}
	result, err := c.run(ctx, cmd, limit)
	outcome := Outcome{Result: result, Tests: collector.Finish(result.Passed)}
	if !result.Passed {
		outcome.Complaints = output.complaints(base.Dir)
	}
	return outcome, err
}

// command returns base, made to run the check.
func (c Check) command(base proc.Cmd) proc.Cmd {
	cmd := base
	cmd.Args, cmd.Stdin, cmd.Dir = proc.Shell(c.Run), nil, filepath.Join(base.Dir, filepath.FromSlash(c.Dir))
	if cmd.Args[1] == "-c" { // and not Windows' cmd
		cmd.Args[2] = keepStatus(c.Run)
	}
	if cmd.Env == nil {
		cmd.Env = os.Environ()
	}
	cmd.Env = append(slices.Clip(cmd.Env), "CI=true")
	if cmd.Stdout == nil {
		cmd.Stdout = io.Discard
	}
	return cmd
}

func (c Check) run(ctx context.Context, cmd proc.Cmd, limit time.Duration) (Result, error) {
	result := Result{Name: c.Label(), Run: c.Command(), Dir: c.Dir}
	if info, err := os.Stat(cmd.Dir); c.Dir != "" && (err != nil || !info.IsDir()) {
		result.ExitCode, result.Output = 1, fmt.Sprintf("[ralph: the check's folder %s does not exist]", c.Dir)
		return result, nil
	}
	if limit = cmp.Or(c.Timeout, limit); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTimeLimit)
		defer cancel()
	}
	var output digest
	cmd.Stdout = io.MultiWriter(&output, cmd.Stdout)
	cmd.Stderr = cmd.Stdout // one pipe keeps the two streams in order

	start := time.Now()
	code, err := proc.Run(ctx, cmd)
	switch {
	case errors.Is(err, errTimeLimit):
		result.TimedOut = true
		fmt.Fprintf(&output, "\n[ralph: stopped after %s]\n", limit)
	case err != nil:
		return Result{}, fmt.Errorf("run check %q: %w", c.Label(), err)
	}
	result.Passed, result.ExitCode, result.Duration = err == nil && code == 0, code, time.Since(start)
	result.Output = output.finish()
	return result, nil
}
