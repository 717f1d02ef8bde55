package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// Checkout is the user's checkout as the only slot of a run, for as long as it can
// be one. The journal records when Ralph has it.
type Checkout struct {
	repo   *git.Repo
	branch *Branch
	log    journal.Log
	// own are globs of Ralph's own files, and protect the user's patterns.
	own, protect []string

	mu   sync.Mutex
	slot *inPlace
}

// NewCheckout returns a checkout that is still the user's.
func NewCheckout(repo *git.Repo, branch *Branch, log journal.Log, own, protect []string) *Checkout {
	return &Checkout{repo: repo, branch: branch, log: log, own: own, protect: protect}
}

// Obstacle returns why steps cannot run in the user's checkout, or "".
func Obstacle(repo *git.Repo, status git.Status, branch string, own []string) string {
	if status.Branch != branch {
		return "your checkout is not on " + branch
	}
	if op := repo.HalfDone(); op != "" {
		return "a " + op + " is under way in your checkout"
	}
	for _, c := range status.Changes {
		if (c.Staged || c.Edited) && !Matches(own, c.Path) {
			return "you have uncommitted changes (" + c.Path + ")"
		}
	}
	return ""
}

// Or returns slots that are the checkout until something of the user's is in the
// way there, and the others from then on.
func (c *Checkout) Or(others Slots) Slots { return &checkoutFirst{checkout: c, others: others} }

type checkoutFirst struct {
	checkout *Checkout
	others   Slots
	left     bool
}

func (f *checkoutFirst) Slot(ctx context.Context, n int, kind step.Kind) (Slot, error) {
	if f.left {
		return f.others.Slot(ctx, n, kind)
	}
	slot, obstacle, err := f.checkout.take(ctx)
	if err != nil || obstacle == "" {
		return slot, err
	}
	f.left = true
	if err := f.checkout.log.Record("", journal.Notice{Text: "going on in a worktree, because " + obstacle}); err != nil {
		return nil, err
	}
	return f.others.Slot(ctx, n, kind)
}

// Salvage is of a worktree: what a killed run left in the checkout is saved before
// a run begins.
func (f *checkoutFirst) Salvage(ctx context.Context, job step.Job) (step.Product, error) {
	return f.others.Salvage(ctx, job)
}

func (f *checkoutFirst) Omitted(ctx context.Context) Omitted {
	if !f.left {
		return Omitted{Nothing: true}
	}
	return f.others.Omitted(ctx)
}

func (c *Checkout) current() *inPlace {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.slot
}

func (c *Checkout) set(s *inPlace) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slot = s
}

// Taken reports whether Ralph has the checkout at this moment.
func (c *Checkout) Taken() bool {
	s := c.current()
	return s != nil && !s.returned
}

// take makes the checkout a slot unless it is one, or says why it cannot be.
func (c *Checkout) take(ctx context.Context) (s *inPlace, obstacle string, err error) {
	if s := c.current(); s != nil {
		return s, "", nil
	}
	if c.branch.Private() {
		err := c.takeUncommitted(ctx)
		return c.current(), "", err
	}
	tip, err := c.branch.Tip(ctx)
	if err != nil {
		return nil, "", err
	}
	status, err := c.repo.Status(ctx, true)
	if err != nil {
		return nil, "", err
	}
	if c.branch.Behind() {
		return nil, "your branch lacks tasks that have landed", nil
	}
	if obstacle := Obstacle(c.repo, status, c.branch.Name, c.own); obstacle != "" {
		return nil, obstacle, nil
	}
	s = c.newSlot(nil)
	s.holds = tip
	if err := s.saveIndex(ctx, status, tip); err != nil {
		return nil, "", err
	}
	// HEAD does not move, but its reflog now shows where Ralph's time begins.
	if err := s.setHead(ctx, head{commit: tip, attached: true}); err != nil {
		return nil, "", err
	}
	unwatched, err := c.repo.Unwatched(ctx)
	if err != nil {
		return nil, "", err
	}
	for _, name := range unwatched { // git could not bring their edits back either
		if _, err := os.Lstat(s.root.Path(name)); err == nil {
			status.Changes = append(status.Changes, git.Change{Entry: git.Entry{Path: name}, Ignored: true})
		}
	}
	for _, change := range status.Changes {
		if (change.Untracked || change.Ignored) && !Matches(c.own, change.Path) {
			s.theirs[change.Path] = true
		}
	}
	if err := c.claim(ctx, s, status, tip); err != nil {
		return nil, "", err
	}
	c.set(s)
	return s, "", nil
}

// claim copies the user's files aside, and records that Ralph has the checkout.
func (c *Checkout) claim(ctx context.Context, s *inPlace, status git.Status, tip string) (err error) {
	if s.stash, err = c.repo.Stashes(ctx); err != nil {
		return err
	}
	if err := s.aside.fill(status, s.theirs); err != nil {
		return err
	}
	taken := journal.CheckoutTaken{
		Branch: c.branch.Name, Private: c.branch.PrivateRef(), Tip: tip, Theirs: s.theirs.sorted(), Staged: s.staged,
	}
	c.log.View(func(state *journal.State, _ *journal.Plan) {
		if slices.Equal(state.Checkout.Theirs, taken.Theirs) {
			taken.Theirs = nil
		}
	})
	return c.log.Record("", taken)
}

func (s pathSet) sorted() []string { return append([]string{}, slices.Sorted(maps.Keys(s))...) }

func (c *Checkout) newSlot(theirs []string) *inPlace {
	repo := *c.repo
	repo.Exclusive = true
	root := Folder(repo.Root)
	return &inPlace{
		root: root, repo: &repo, branch: c.branch, log: c.log, own: c.own, theirs: newPathSet(theirs),
		aside: &aside{root: root, copies: Folder(c.log.Dir().Path("aside")), protect: c.protect},
		job:   readOnly(step.Snapshot{}),
	}
}

// Release gives the checkout back to the user, if Ralph has it, at the tip of the
// branch. Only what a snapshot changed is reset.
func (c *Checkout) Release(ctx context.Context) error {
	s := c.current()
	if s == nil || s.returned {
		c.set(nil)
		return nil
	}
	unsaved := s.dirty
	c.log.View(func(_ *journal.State, p *journal.Plan) {
		unsaved = unsaved ||
			slices.ContainsFunc(p.OpenJobs(), func(t *journal.Task) bool { return t.Salvaged == nil && !t.Running[0].Remote })
	})
	if unsaved {
		// The journal still says that the checkout is taken, so the next run saves what is in it.
		return errors.New("the checkout holds work that could not be saved, and is left as it is; the next run takes it up")
	}
	tip, err := c.branch.Tip(ctx)
	if err != nil {
		return err
	}
	if err := s.reset(ctx, tip); err != nil {
		return err
	}
	if err := s.rejoin(ctx, tip); err != nil {
		return err
	}
	if err := s.restage(ctx); err != nil {
		return err
	}
	c.set(nil)
	return s.abandon()
}

// abandon records that the checkout is the user's, in whatever state it is.
func (s *inPlace) abandon() error {
	s.returned = true
	return s.log.Record("", journal.CheckoutReturned{})
}

// rejoin puts HEAD back on the user's branch. What the slot holds beyond that
// branch's tip is then uncommitted.
func (s *inPlace) rejoin(ctx context.Context, tip string) error {
	if !s.branch.Private() {
		return s.setHead(ctx, head{commit: tip, attached: true})
	}
	if _, err := s.branch.public.Tip(ctx); err != nil { // takes back what an agent did to it
		return err
	}
	if err := s.repo.Attach(ctx, s.branch.public.Ref); err != nil {
		return err
	}
	s.head = head{}
	return s.repo.ResetIndex(ctx)
}

// restage puts back what the user had staged, where tasks stay uncommitted.
func (s *inPlace) restage(ctx context.Context) error {
	if !s.branch.Private() || s.staged == "" {
		return nil
	}
	if kept, err := s.repo.Resolve(ctx, s.staged+"^{commit}"); err != nil || kept == "" { // pruned since a crash
		return err
	}
	entries, err := s.repo.Changed(ctx, s.staged+"^", s.staged)
	if err != nil {
		return err
	}
	return s.repo.SetIndex(ctx, entries)
}
