package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runner"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// landing is the bookkeeping of one commit. It is stored until the commit has
// landed, so that a rerun can finish writing it, or take it back.
type landing struct {
	// Plan and Task are the journal's keys.
	Plan string `json:"plan"`
	Task string `json:"task"`
	// Committed names the files of bookkeeping that go into the commit.
	Committed []string `json:"committed"`
	// Before and After are the files in the checkout that the landing changes.
	Before plan.Files `json:"before"`
	After  plan.Files `json:"after"`

	move flow.Land
	// was and closed are the plan without and with the task done.
	was, closed *plan.Plan
	// books are those of After that go into the commit.
	books plan.Files
	// checks are the results on the task's own work.
	checks []step.Checked
}

// draft works out the bookkeeping from the plan as it is now.
func (c *candidate) draft(ctx context.Context) (*landing, error) {
	if err := c.refresh(ctx); err != nil {
		return nil, err
	}
	l := &landing{Plan: c.planID, Task: c.key, Before: plan.Files{}, After: plan.Files{}}
	var archived []string
	err := c.ask(c.key, func(t flow.Turn) error {
		move, err := c.Flow.Decide(t)
		if err != nil {
			return err
		}
		var lands bool
		l.move, lands = move.(flow.Land)
		rewritten := t.Task.Fingerprint() != t.History.Fingerprint
		if !lands || rewritten || !t.Task.Due(c.Only) || t.History.Skipped {
			return errWithdrawn
		}
		l.was, l.After, archived = t.Plan, absent(c.Flow.Working(t)), t.State.Archived
		l.checks = lessons(t)
		t.Screenshots = runner.ReadScreenshots(t.Evidence())
		l.closed, l.books, err = c.Flow.Close(t, l.move)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, name := range archived {
		if l.books[name], err = c.root.File(name); err != nil {
			return nil, err
		}
	}
	maps.Copy(l.After, l.books)
	for name, data := range l.After {
		have, err := c.root.File(name)
		if err != nil {
			return nil, err
		}
		if l.Before[name] = have; workspace.Same(have, data) {
			delete(l.Before, name)
			delete(l.After, name)
		}
	}
	l.books, err = c.committable(ctx, l.books)
	l.Committed = slices.Sorted(maps.Keys(l.books))
	return l, err
}

// lessons returns the results that the run learns from if a task lands: the
// newest on its work, and those of every check that was found on the way.
func lessons(t flow.Turn) (checks []step.Checked) {
	newest := t.Checked()
	for _, s := range t.Live() {
		for _, c := range s.Result.Checks {
			if s == newest || c.Detected {
				checks = append(checks, c)
			}
		}
	}
	return checks
}

// errWithdrawn ends a landing that the flow no longer asks for, as when the user
// has changed the task meanwhile.
var errWithdrawn = errors.New("the task is no longer ready to land")

// committable returns books without the files that git ignores, or that lie
// outside the repository. Only one landing at a time calls it.
func (e *Engine) committable(ctx context.Context, books plan.Files) (plan.Files, error) {
	books = workspace.Inside(books)
	var unknown []string
	for name := range books {
		if _, known := e.ignored[name]; !known {
			unknown, e.ignored[name] = append(unknown, name), false
		}
	}
	ignored, err := e.Repo.Ignored(ctx, unknown)
	for _, name := range ignored {
		e.ignored[name] = true
	}
	maps.DeleteFunc(books, func(name string, _ []byte) bool { return e.ignored[name] })
	return books, err
}

// takeBack undoes the bookkeeping of a commit that has not landed. In place the
// hooks had the books, and one that they changed still holds the done mark.
func (c *candidate) takeBack(l *landing) error {
	edited := plan.Files{}
	for name := range l.books {
		have, err := c.root.File(name)
		if err != nil {
			return err
		}
		want, written := l.After[name]
		neither := !workspace.Same(have, want) && !workspace.Same(have, l.Before[name])
		if c.pool.Taken() && written && neither {
			edited[name], l.After[name] = have, have
		}
	}
	if len(edited) == 0 {
		return l.settle(c.root, false)
	}
	copies := workspace.Folder(c.Journal.Dir.StepFile(c.work.Revision, "plan-as-committed"))
	if err := errors.Join(copies.Write(edited), l.settle(c.root, false)); err != nil {
		return err
	}
	names := strings.Join(slices.Sorted(maps.Keys(edited)), ", ")
	return c.record(c.key, journal.Notice{Text: fmt.Sprintf("an edit to %s during the commit is undone, and kept in %s", names, copies)})
}

// removed returns the files that the landing removes.
func (l *landing) removed() plan.Files {
	files := maps.Clone(l.After)
	maps.DeleteFunc(files, func(_ string, data []byte) bool { return data != nil })
	return files
}

// settle takes the checkout's files to how they are after the landing, or back
// to before it. A file that is neither way has been edited since, and stays.
func (l *landing) settle(root workspace.Folder, landed bool) error {
	from, to := l.After, l.Before
	if landed {
		from, to = l.Before, l.After
	}
	for name, want := range to {
		have, err := root.File(name)
		if err == nil && workspace.Same(have, from[name]) {
			err = root.Write(plan.Files{name: want})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forgetLanding removes the stored landing, once the journal has its outcome.
func forgetLanding(dir journal.Dir) error {
	if err := os.Remove(dir.Path(landingFile)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
