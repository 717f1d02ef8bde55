package runner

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

	"golang.org/x/sync/errgroup"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/check/browser"
	"ralph/internal/check/guard"
	"ralph/internal/check/proof"
	"ralph/internal/file/atomicfile"
	"ralph/internal/step"
)

// checks runs every check of a step, so that a retry hears of all that is wrong.
// Work on which setup fails is red without them.
func (l *Local) checks(ctx context.Context, r run, log io.Writer) (step.Result, error) {
	result := step.Result{Result: agent.Result{Outcome: agent.Finished}}
	if failed := r.slot.FailedSetup(); failed != nil {
		fmt.Fprintf(log, "$ %s\n%s\n", failed.Run, failed.Output)
		result.Checks = []step.Checked{{Result: *failed}}
		return result, nil
	}
	c, err := l.newCase(context.WithoutCancel(ctx), r)
	if err != nil {
		return step.Result{}, fmt.Errorf("compare the work with its base: %w", err)
	}
	room := &room{local: l, run: r, log: log}
	if r.Step.Browse {
		c.Last = room.browse
	}
	judged, err := proof.Judge(ctx, room, proof.Store(l.machine.state.Path("baselines")), c)
	switch {
	case ctx.Err() != nil:
		return step.Result{Result: agent.Result{Outcome: agent.Interrupted}}, nil
	case errors.Is(err, errMended):
		result.Mended = room.mended
		return result, nil
	}
	result.Proof = judged.Evidence
	for _, v := range judged.Verdicts {
		detected := slices.Contains(c.Detected, v.Name)
		result.Checks = append(result.Checks, step.Checked{Result: v.Result, Excused: v.Excused, Detected: detected})
	}
	return result, err
}

// newCase returns what a check step is to judge.
func (l *Local) newCase(ctx context.Context, r run) (proof.Case, error) {
	repo, from := l.machine.repo, r.job.From
	c := proof.Case{
		Checks: slices.Clone(r.Step.Checks), Base: proof.Code{Commit: from.Base}, Work: proof.Code{Commit: from.Commit},
		Tolerated: r.Step.Excused, Lenient: r.Step.Lenient, Proven: r.Step.Proven,
		Undoes: r.Step.Undoes,
		Read: func(name string) []byte {
			data, _ := repo.StoredFile(ctx, from.Base, name) // a command may name what is no file
			return data
		},
	}
	if r.Step.Detect {
		for _, found := range check.Detect(os.DirFS(string(r.slot.Folder()))) {
			if !check.Includes(c.Checks, found.Command()) {
				c.Checks, c.Detected = append(c.Checks, found), append(c.Detected, found.Label())
			}
		}
	}
	if len(c.Checks) == 0 {
		return c, nil
	}
	// A landing adds Ralph's own files to the work that was checked. Without them, the two are the same.
	// Half-written ones, which could be in any folder, are in no commit.
	own := slices.DeleteFunc(slices.Clone(r.job.Own), func(glob string) bool {
		return strings.HasSuffix(glob, atomicfile.TempSuffix)
	})
	var all errgroup.Group
	for _, code := range []*proof.Code{&c.Base, &c.Work} {
		all.Go(func() (err error) {
			code.Key, err = repo.Digest(ctx, code.Commit, own)
			return err
		})
	}
	all.Go(func() error {
		if from.Empty() {
			return nil
		}
		diff, err := repo.Diff(ctx, from.Base, from.Commit)
		if err != nil {
			return err
		}
		for _, f := range diff.Files {
			c.Changed = append(c.Changed, f.Path)
		}
		patch, err := repo.Widen(ctx, from.Base, from.Commit, diff, guard.NeedsContext)
		c.Diff = l.mask.Mask(patch)
		return err
	})
	err := all.Wait()
	return c, err
}

// browse starts the app and loads its page, as one more check.
func (r *room) browse(ctx context.Context) (check.Result, error) {
	l := r.local
	app := browser.App{Serve: l.config.Browser.Serve, URL: l.config.Browser.URL, Browser: l.config.Browser.Path}
	if !strings.Contains(app.URL, "PORT") { // every slot's app would want the same port
		l.machine.serial.Lock()
		defer l.machine.serial.Unlock()
	}
	base, err := r.command()
	if err != nil {
		return check.Result{}, err
	}
	start := time.Now()
	report, err := browser.Verify(ctx, app, base, filepath.Join(l.evidenceDir(r.job), fmt.Sprintf("ralph-%d.png", r.ID)))
	if err != nil {
		return check.Result{}, err
	}
	result := check.Result{Name: "browser", Run: "ralph browse " + app.URL, Passed: true, Duration: time.Since(start)}
	if faults := report.Faults(); len(faults) > 0 {
		result.Passed, result.ExitCode, result.Output = false, 1, l.mask.Mask(strings.Join(faults, "\n"))
	}
	return result, r.rewind(ctx)
}
