package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/check/browser"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/step"
)

// checks runs every check of a step, so that a retry hears of all that is wrong.
// Work on which setup fails is red without them.
func (l *Local) checks(ctx context.Context, r run, log io.Writer) (step.Result, error) {
	if failed := r.slot.FailedSetup(); failed != nil {
		fmt.Fprintf(log, "$ %s\n%s\n", failed.Run, failed.Output)
		return step.Result{Result: agent.Result{Outcome: agent.Finished}, Checks: []step.Checked{{Result: *failed}}}, nil
	}
	base, err := l.command(r, nil)
	if err != nil {
		return step.Result{}, err
	}
	base.Env, base.Stdout = append(git.Environ(), base.Env...), log
	checks := slices.Clone(r.Step.Checks)
	if r.Step.Detect {
		for _, found := range check.Detect(os.DirFS(base.Dir)) {
			if !check.Includes(checks, found.Command()) {
				checks = append(checks, found)
			}
		}
	}
	result := step.Result{Result: agent.Result{Outcome: agent.Finished}}
	for i, c := range checks {
		checked := step.Checked{Excused: slices.Contains(r.Step.Excused, c.Label()), Detected: i >= len(r.Step.Checks)}
		if checked.Result, result.Mended, err = l.check(ctx, r, c, base, !checked.Excused); err != nil || len(result.Mended) > 0 {
			break
		}
		result.Checks = append(result.Checks, checked)
	}
	if err == nil && r.Step.Browse && len(result.Red())+len(result.Mended) == 0 {
		var seen check.Result
		if seen, err = l.browse(ctx, r, base); err == nil {
			result.Mended, err = r.slot.Rewind(context.WithoutCancel(ctx), false)
		}
		result.Checks = append(result.Checks, step.Checked{Result: seen})
	}
	if ctx.Err() != nil {
		return step.Result{Result: agent.Result{Outcome: agent.Interrupted}}, nil
	}
	return result, err
}

// check runs one check, and returns the work's files that it rewrote. If it fails and
// rerun is set, it gets one more go, which tells a flaky check from a red one.
func (l *Local) check(ctx context.Context, r run, c check.Check, base proc.Cmd, rerun bool) (check.Result, []string, error) {
	if c.Serial {
		l.machine.serial.Lock()
		defer l.machine.serial.Unlock()
	}
	var spent time.Duration
	for second := false; ; second = true {
		fmt.Fprintf(base.Stdout, "$ %s\n", c.Command())
		result, err := c.Exec(ctx, base, l.config.Limits.Step)
		if err != nil {
			return result, nil, err
		}
		spent += result.Duration
		result.Output, result.Flaky, result.Duration = l.mask.Mask(result.Output), second && result.Passed, spent
		again := rerun && !second && !result.Passed && !result.TimedOut
		mended, err := r.slot.Rewind(context.WithoutCancel(ctx), again)
		if err != nil || len(mended) > 0 || !again {
			return result, mended, err
		}
	}
}

// browse starts the app and loads its page, as one more check.
func (l *Local) browse(ctx context.Context, r run, base proc.Cmd) (check.Result, error) {
	app := browser.App{Serve: l.config.Browser.Serve, URL: l.config.Browser.URL, Browser: l.config.Browser.Path}
	if !strings.Contains(app.URL, "PORT") { // every slot's app would want the same port
		l.machine.serial.Lock()
		defer l.machine.serial.Unlock()
	}
	start := time.Now()
	report, err := browser.Verify(ctx, app, base, filepath.Join(l.evidenceDir(r.job), fmt.Sprintf("ralph-%d.png", r.ID)))
	result := check.Result{Name: "browser", Run: "ralph browse " + app.URL, Passed: true, Duration: time.Since(start)}
	if faults := report.Faults(); len(faults) > 0 {
		result.Passed, result.ExitCode, result.Output = false, 1, l.mask.Mask(strings.Join(faults, "\n"))
	}
	return result, err
}
