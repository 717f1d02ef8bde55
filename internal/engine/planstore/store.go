// Package planstore holds the true plan and progress log of a run: the user's files
// in their checkout, without what an agent has done to them. It takes in the user's
// edits, takes from an agent's those that it may make, and writes what a landing
// changes.
package planstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// Store is safe for concurrent use.
type Store struct {
	project  *project.Project
	log      journal.Log
	branch   *workspace.Branch
	checkout *workspace.Checkout

	mu       sync.Mutex
	plan     *plan.Plan
	progress []byte
	// added counts the tasks that agents have added in this run.
	added int
	// movedTo is the plan's path, once the last task has moved its files elsewhere.
	movedTo string
	// kept is what Keep last wrote.
	kept Kept
	// ignored remembers which records git ignores.
	ignored map[string]bool
}

// Open returns the store of a project's plan, and records the plan's tasks.
func Open(
	ctx context.Context, p *project.Project, log journal.Log, branch *workspace.Branch, checkout *workspace.Checkout,
) (*Store, error) {
	s := &Store{project: p, log: log, branch: branch, checkout: checkout, plan: p.Plan, ignored: map[string]bool{}}
	var err error
	if s.progress, err = s.readProgress(); err != nil {
		return nil, err
	}
	return s, s.list(ctx)
}

func (s *Store) readProgress() ([]byte, error) {
	if s.project.Paths.Progress == "" {
		return nil, nil
	}
	progress, err := s.project.Root.File(s.project.Paths.Progress)
	if err != nil {
		return nil, fmt.Errorf("read the progress log: %w", err)
	}
	return progress, nil
}

// Version is the plan and the progress log at one moment.
type Version struct {
	Plan     *plan.Plan
	Progress []byte
}

// Now returns the true plan and progress log.
func (s *Store) Now() Version {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Version{Plan: s.plan, Progress: s.progress}
}

// Plan returns the true plan.
func (s *Store) Plan() *plan.Plan { return s.Now().Plan }

// Files returns the files of a version.
func (s *Store) Files(v Version) plan.Files {
	files := plan.Files{}
	maps.Copy(files, v.Plan.Files)
	if progress := s.project.Paths.Progress; progress != "" {
		files[progress] = v.Progress
	}
	return files
}

// Watched returns globs of the files that are, or could be, in the store.
func (s *Store) Watched() []string {
	globs := s.project.Plan.Globs()
	if progress := s.project.Paths.Progress; progress != "" {
		globs = append(slices.Clip(globs), plan.Literal(progress))
	}
	return globs
}

// Shared returns the flow's shared records as they are in the checkout.
func (s *Store) Shared() (files plan.Files, err error) {
	files = plan.Files{}
	for _, name := range s.project.Paths.Shared {
		if files[name], err = s.project.Root.File(name); err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
	}
	return files, nil
}

// savePatience is how long a plan may be unreadable while its user saves it.
const savePatience = 2 * time.Second

// Refresh takes in the user's edits. It must not be called while an agent is at work
// in the checkout.
func (s *Store) Refresh(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for deadline := time.Now().Add(savePatience); ; time.Sleep(100 * time.Millisecond) {
		_, err := s.reread(ctx)
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// reread is one try of Refresh, for a caller that holds the lock. It reports whether
// anything had changed.
func (s *Store) reread(ctx context.Context) (changed bool, err error) {
	ctx = context.WithoutCancel(ctx)
	files, progress, changed, err := s.load()
	if err != nil || !changed {
		return false, err
	}
	if away, err := s.away(ctx); away || err != nil {
		return false, err
	}
	if s.branch.Behind() {
		// A git stash takes the marks of landed tasks along, which must not reopen them.
		err := s.branch.CatchUp(ctx, s.project.Paths.Own)
		if _, stillBehind := errors.AsType[*workspace.InTheWay](err); err != nil && !stillBehind {
			return false, err
		}
		if files, progress, changed, err = s.load(); err != nil || !changed {
			return false, err
		}
	}
	edited, err := s.plan.Reread(files)
	if err != nil {
		return false, fmt.Errorf(
			"the plan was edited during the run and cannot be read; mend it, then start Ralph again\n%w", err,
		)
	}
	if edited, err = s.remark(ctx, edited); err != nil {
		return false, err
	}
	s.plan, s.progress = edited, progress
	return true, s.list(ctx)
}

// remark puts back in the checkout the marks that its plan has lost, and returns the plan then.
func (s *Store) remark(ctx context.Context, found *plan.Plan) (*plan.Plan, error) {
	marked, err := s.project.Remark(ctx, found, s.log, s.branch.Name)
	if err != nil || marked == found {
		return found, err
	}
	if err := s.project.Root.Write(marked.Files.Since(found.Files)); err != nil {
		return nil, fmt.Errorf("write the plan: %w", err)
	}
	text := "tasks that " + s.branch.Name + " holds had lost their marks, which are put back; " +
		"'ralph revise' or 'ralph undo' reopens one"
	return marked, s.log.Record("", journal.Notice{Text: text})
}

// load reads the checkout's files, and reports whether they differ from the store's.
func (s *Store) load() (files plan.Files, progress []byte, changed bool, err error) {
	if s.movedTo != "" {
		return nil, nil, false, nil
	}
	if files, err = planfile.Load(s.project.Repo.Root, s.plan); err != nil {
		return nil, nil, false, err
	}
	if progress, err = s.readProgress(); err != nil {
		return nil, nil, false, err
	}
	return files, progress, !files.Equal(s.plan.Files) || !workspace.Same(progress, s.progress), nil
}

// away reports whether the user has taken their checkout to another branch. The
// files there are then not this run's.
func (s *Store) away(ctx context.Context) (bool, error) {
	if s.checkout.Taken() {
		return false, nil
	}
	current, err := s.project.Repo.Branch(ctx)
	return current != s.branch.Name, err
}

// list records the plan, if it differs from what the journal knows.
func (s *Store) list(ctx context.Context) (err error) {
	listing, known := s.project.Listing(s.plan), false
	listing.Path = cmp.Or(s.movedTo, listing.Path) // its history follows it
	if listing.Reinstated, err = project.Reinstated(ctx, s.project.Repo, s.plan, s.branch.Name, s.log.Task); err != nil {
		return err
	}
	s.log.View(func(_ *journal.State, p *journal.Plan) { known = p.Lists(listing) })
	if known {
		return nil
	}
	return s.log.Record("", listing)
}
