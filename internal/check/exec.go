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
	if info, err := os.Stat(filepath.Join(base.Dir, c.Dir)); c.Dir != "" && (err != nil || !info.IsDir()) {
		output := fmt.Sprintf("[ralph: the check's folder %s does not exist]", c.Dir)
		return Result{Name: c.Label(), Run: c.Command(), ExitCode: 1, Output: output}, nil
	}
	if limit = cmp.Or(c.Timeout, limit); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTimeLimit)
		defer cancel()
	}
	var output digest
	cmd := base
	cmd.Args, cmd.Stdin, cmd.Dir = shell(c.Run), nil, filepath.Join(base.Dir, filepath.FromSlash(c.Dir))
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
	result := Result{Name: c.Label(), Run: c.Command(), ExitCode: code, Duration: time.Since(start)}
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

// shell returns the arguments that run a check's command.
func shell(run string) []string {
	args := proc.Shell(run)
	if args[1] == "-c" { // and not Windows' cmd
		args[2] = keepStatus(run)
	}
	return args
}
