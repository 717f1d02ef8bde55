package workspace

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/secret"
	"ralph/internal/step"
)

// Pool hands out the slots of one run, making each when it is first needed.
// Set its fields before the first call. Different slots may be used at once.
type Pool struct {
	// Repo is the user's checkout.
	Repo   *git.Repo
	Branch *Branch
	// Own are globs of Ralph's own files, and Protect the user's patterns.
	Own, Protect []string

	// InPlace makes the checkout the only slot, for as long as it can be one.
	// Journal and Plan then record when it is taken.
	InPlace bool
	Journal *journal.Journal
	Plan    string

	// Home holds the worktrees; if it is empty, the checkout's usual one does.
	Home       string
	Config     config.Workspace
	SetupLimit time.Duration
	// Abort ends a setup command when it is cancelled.
	Abort context.Context
	Mask  *secret.Masker
	// Sandbox, unless nil, lists what steps may write to besides their slot.
	Sandbox []string

	mu     sync.Mutex
	slots  map[int]*Slot
	adding sync.Mutex
}

// Slot returns slot n. A new worktree starts at the given commit.
func (p *Pool) Slot(ctx context.Context, n int, commit string) (*Slot, error) {
	if s := p.slot(n); s != nil {
		return s, nil
	}
	if p.InPlace {
		s, obstacle, err := p.take(ctx)
		if err != nil || obstacle == "" {
			return p.keep(n, s, err)
		}
		p.InPlace = false
		if err := p.Journal.Append(p.Plan, "", journal.Notice{Text: "going on in a worktree, because " + obstacle}); err != nil {
			return nil, err
		}
	}
	s, err := p.worktree(ctx, n, commit)
	return p.keep(n, s, err)
}

func (p *Pool) slot(n int) *Slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.slots[n]
}

func (p *Pool) keep(n int, s *Slot, err error) (*Slot, error) {
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots = map[int]*Slot{}
	}
	p.slots[n] = s
	return s, nil
}

// Forget has worktree n reset before its next use, whatever a failure left in it.
func (p *Pool) Forget(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.slots, n)
}

// FirstSlot is the number of the first slot, and of the checkout when it is one.
const FirstSlot = 1

// Taken reports whether Ralph has the user's checkout at this moment.
func (p *Pool) Taken() bool {
	s := p.slot(FirstSlot)
	return s != nil && s.InPlace() && !s.checkout.returned
}

// Release gives the checkout back to the user, if Ralph has it. The next call
// of Slot takes it anew.
func (p *Pool) Release(ctx context.Context) error {
	s := p.slot(FirstSlot)
	if s == nil || !s.InPlace() {
		return nil
	}
	unsaved := s.dirty
	p.Journal.View(func(state *journal.State) {
		unsaved = unsaved || slices.ContainsFunc(state.Plan(p.Plan).Histories(), func(t *journal.Task) bool { return len(t.Running) > 0 && !t.Running[0].Remote })
	})
	if unsaved && !s.checkout.returned {
		// The journal still says that the checkout is taken, so the next run
		// saves what is in it.
		return errors.New("the checkout holds work that could not be saved, and is left as it is; the next run takes it up")
	}
	if err := s.giveBack(ctx); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.slots, FirstSlot)
	return nil
}

// Salvage returns what a killed run left in slot n, where it had shown from.
func (p *Pool) Salvage(ctx context.Context, n int, from step.Snapshot) (step.Product, error) {
	s := p.slot(n)
	if s == nil {
		if s = p.existing(ctx, n); s == nil {
			return step.Product{Snapshot: from, Unchanged: true}, nil
		}
	}
	s.shown, s.head = from, head{commit: "unknown"}
	return s.Capture(ctx)
}
