package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/workspace"
)

// ledger holds the true plan and progress log: the user's files in their
// checkout, without what an agent has done to them.
type ledger struct {
	sync.Mutex
	plan     *plan.Plan
	progress []byte
	// added counts the tasks that agents have added in this run.
	added int
	// kept is what keep last wrote.
	kept kept
}

// books returns the true plan, and its files together with the progress log.
func (e *Engine) books() (*plan.Plan, plan.Files) {
	e.ledger.Lock()
	defer e.ledger.Unlock()
	return e.ledger.plan, e.trueFiles()
}

// trueFiles is the second half of books, for a caller that holds the ledger.
func (e *Engine) trueFiles() plan.Files {
	files := plan.Files{}
	maps.Copy(files, e.ledger.plan.Files)
	if e.paths.Progress != "" {
		files[e.paths.Progress] = e.ledger.progress
	}
	return files
}

// watched returns the globs of the files in the ledger.
func (e *Engine) watched() []string {
	globs := e.Plan.Globs()
	if e.paths.Progress != "" {
		globs = append(slices.Clip(globs), plan.Literal(e.paths.Progress))
	}
	return globs
}

// savePatience is how long a plan may be unreadable while its user saves it.
const savePatience = 2 * time.Second

// refresh takes in the user's edits to the plan and the progress log. It must
// not be called while an agent is at work in the checkout.
func (e *Engine) refresh(ctx context.Context) error {
	e.ledger.Lock()
	defer e.ledger.Unlock()
	for deadline := time.Now().Add(savePatience); ; time.Sleep(100 * time.Millisecond) {
		if _, err := e.reread(ctx); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// reread is one try of refresh, for a caller that holds the ledger. It reports
// whether anything had changed.
func (e *Engine) reread(ctx context.Context) (changed bool, err error) {
	l := e.ledger
	files, err := planfile.Load(e.Repo.Root, l.plan)
	if err != nil {
		return false, err
	}
	progress := l.progress
	if e.paths.Progress != "" {
		if progress, err = e.root.File(e.paths.Progress); err != nil {
			return false, err
		}
	}
	if files.Equal(l.plan.Files) && workspace.Same(progress, l.progress) {
		return false, nil
	}
	if away, err := e.away(ctx); away || err != nil {
		return false, err
	}
	edited, err := l.plan.Reread(files)
	if err != nil {
		return false, fmt.Errorf("the plan was edited during the run and cannot be read; mend it, then start Ralph again\n%w", err)
	}
	l.plan, l.progress = edited, progress
	return true, e.list()
}

// away reports whether the user has taken their checkout to another branch.
// The files there are then not this run's.
func (e *Engine) away(ctx context.Context) (bool, error) {
	if e.pool.Taken() {
		return false, nil
	}
	current, err := e.Repo.Branch(context.WithoutCancel(ctx))
	return current != e.branch.Name, err
}

// list records the ledger's plan, if it differs from what the journal knows.
func (e *Engine) list() error {
	listing, known := journal.Listing(e.ledger.plan, e.Flow.Profile().Name), false
	e.Journal.View(func(s *journal.State) { known = s.Plan(e.planID).Lists(listing) })
	if known {
		return nil
	}
	return e.record("", listing)
}
