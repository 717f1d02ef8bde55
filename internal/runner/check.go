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
	"ralph/internal/workspace"
)

// runsNothing reports whether a job is a check step that has no check, and will
// find none. Its slot then need not be made ready, nor looked at afterwards.
func runsNothing(slot *workspace.Slot, job step.Job) bool {
	s := job.Calls[0].Step
	if s.Kind != step.Check || len(s.Checks) > 0 || s.Browse || !slot.Holds(job.From.Commit) || slot.AwaitsSetup() {
		return false
	}
	return !s.Detect || len(check.Detect(os.DirFS(string(slot.Folder)))) == 0
}

// checks runs every check of a step, so that a retry hears of all that is wrong.
// Work on which setup fails is red without them.
func (l *Local) checks(ctx context.Context, r run, log io.Writer) (step.Result, error) {
	if failed := r.slot.FailedSetup(); failed != nil {
		fmt.Fprintf(log, "$ %s\n%s\n", failed.Run, failed.Output)
		return step.Result{Result: agent.Result{Outcome: agent.Finished}, Checks: []step.Checked{{Result: *failed}}}, nil
	}
	env, err := l.env(r)
	if err != nil {
		return step.Result{}, err
	}
	base := proc.Cmd{
		Dir: string(r.slot.Folder), Env: append(git.Environ(), env...), Stdout: log,
		Hold: l.Pool.Repo.Hold, Writable: l.writable(r, nil),
	}
	checks := slices.Clone(r.Step.Checks)
	if r.Step.Detect {
		for _, found := range check.Detect(os.DirFS(base.Dir)) {
			if !check.Includes(checks, found.Command()) {
				checks = append(checks, found)
			}
		}
	}
	goes := 0
	rewind := func() error {
		if goes++; goes == 1 {
			return nil
		}
		return r.slot.Rewind(context.WithoutCancel(ctx))
	}
	result := step.Result{Result: agent.Result{Outcome: agent.Finished}}
	for i, c := range checks {
		checked := step.Checked{Excused: slices.Contains(r.Step.Excused, c.Label()), Detected: i >= len(r.Step.Checks)}
		if checked.Result, err = l.check(ctx, c, base, !checked.Excused, rewind); err != nil {
			break
		}
		result.Checks = append(result.Checks, checked)
	}
	if err == nil && r.Step.Browse && len(result.Red()) == 0 {
		var seen check.Result
		seen, err = l.browse(ctx, r, base)
		result.Checks = append(result.Checks, step.Checked{Result: seen})
	}
	if ctx.Err() != nil {
		return step.Result{Result: agent.Result{Outcome: agent.Interrupted}}, nil
	}
	return result, err
}

// check runs one check. If it fails and rerun is set, it gets one more go,
// which tells a flaky check from a red one. Every go begins with rewind.
func (l *Local) check(ctx context.Context, c check.Check, base proc.Cmd, rerun bool, rewind func() error) (check.Result, error) {
	if c.Serial {
		l.machine().serial.Lock()
		defer l.machine().serial.Unlock()
	}
	exec := func() (check.Result, error) {
		if err := rewind(); err != nil {
			return check.Result{}, err
		}
		fmt.Fprintf(base.Stdout, "$ %s\n", c.Command())
		result, err := c.Exec(ctx, base, l.Config.Limits.Step)
		result.Output = l.Mask.Mask(result.Output)
		return result, err
	}
	first, err := exec()
	if err != nil || first.Passed || first.TimedOut || !rerun {
		return first, err
	}
	second, err := exec()
	second.Flaky, second.Duration = second.Passed, first.Duration+second.Duration
	return second, err
}

// browse starts the app and loads its page, as one more check.
func (l *Local) browse(ctx context.Context, r run, base proc.Cmd) (check.Result, error) {
	app := browser.App{Serve: l.Config.Browser.Serve, URL: l.Config.Browser.URL, Browser: l.Config.Browser.Path}
	if !strings.Contains(app.URL, "PORT") { // every slot's app would want the same port
		l.machine().serial.Lock()
		defer l.machine().serial.Unlock()
	}
	start := time.Now()
	report, err := browser.Verify(ctx, app, base, filepath.Join(l.evidenceDir(r.job), fmt.Sprintf("ralph-%d.png", r.ID)))
	result := check.Result{Name: "browser", Run: "ralph browse " + app.URL, Passed: true, Duration: time.Since(start)}
	if faults := report.Faults(); len(faults) > 0 {
		result.Passed, result.ExitCode, result.Output = false, 1, l.Mask.Mask(strings.Join(faults, "\n"))
	}
	return result, err
}
