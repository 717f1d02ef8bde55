package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"ralph/internal/proc"
)

var errTimeLimit = errors.New("check exceeded its time limit")

// Exec runs the check in the shell, with CI=true. base gives the folder, the
// environment and the confinement; its Stdout, if any, receives all the output.
// The check's own timeout replaces limit, and zero means none.
//
// A check that fails or runs out of time is a Result. The error is for
// cancellation and for a failure to run it at all.
func (c Check) Exec(ctx context.Context, base proc.Cmd, limit time.Duration) (Result, error) {
	if limit = cmp.Or(c.Timeout, limit); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTimeLimit)
		defer cancel()
	}
	var output digest
	cmd := base
	cmd.Args, cmd.Stdin = proc.Shell(c.Run), nil
	if cmd.Env == nil {
		cmd.Env = os.Environ()
	}
	cmd.Env = append(slices.Clip(cmd.Env), "CI=true")
	cmd.Stdout = &output
	if base.Stdout != nil {
		cmd.Stdout = io.MultiWriter(&output, base.Stdout)
	}
	cmd.Stderr = cmd.Stdout // one pipe keeps the two streams in order

	start := time.Now()
	code, err := proc.Run(ctx, cmd)
	result := Result{Name: c.Label(), Run: c.Run, ExitCode: code, Duration: time.Since(start)}
	switch {
	case errors.Is(err, errTimeLimit):
		result.TimedOut = true
		fmt.Fprintf(&output, "\n[ralph: stopped after %s]\n", limit)
	case err != nil:
		return Result{}, fmt.Errorf("run check %q: %w", c.Label(), err)
	case code == 0:
		result.Passed = true
		return result, nil
	}
	result.Output = output.finish()
	return result, nil
}
