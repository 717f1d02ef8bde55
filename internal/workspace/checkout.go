package workspace

import (
	"context"
	"maps"
	"os"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
)

// checkout is what makes a slot the user's own checkout: the record in the
// journal that Ralph has it, and the copies of the user's untracked files.
type checkout struct {
	journal *journal.Journal
	plan    string
	aside   *aside
	// retaken is set after a crash, when theirs also holds the user's edits
	// since, and returned once the checkout is the user's again.
	retaken, returned bool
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

// take makes the user's checkout a slot, or says why it cannot be one.
func (p *Pool) take(ctx context.Context) (s *Slot, obstacle string, err error) {
	if p.Branch.Private() {
		s, err = p.takeMirror(ctx)
		return s, "", err
	}
	tip, err := p.Branch.Tip(ctx)
	if err != nil {
		return nil, "", err
	}
	status, err := p.Repo.Status(ctx, true)
	if err != nil {
		return nil, "", err
	}
	if obstacle := Obstacle(p.Repo, status, p.Branch.Name, p.Own); obstacle != "" {
		return nil, obstacle, nil
	}
	s = p.checkoutSlot(nil)
	s.holds = tip
	// HEAD does not move, but its reflog now shows where Ralph's time begins.
	if err := s.setHead(ctx, head{commit: tip, attached: true}); err != nil {
		return nil, "", err
	}
	unwatched, err := p.Repo.Unwatched(ctx)
	if err != nil {
		return nil, "", err
	}
	for _, name := range unwatched { // git could not bring their edits back either
		if _, err := os.Lstat(s.Path(name)); err == nil {
			status.Changes = append(status.Changes, git.Change{Entry: git.Entry{Path: name}, Ignored: true})
		}
	}
	for _, c := range status.Changes {
		if (c.Untracked || c.Ignored) && !Matches(p.Own, c.Path) {
			s.theirs[c.Path] = true
		}
	}
	return s, "", p.claim(s, status, tip)
}

// claim copies the user's files aside, and records that Ralph has the checkout.
func (p *Pool) claim(s *Slot, status git.Status, tip string) error {
	if err := s.checkout.aside.fill(status, s.theirs); err != nil {
		return err
	}
	taken := journal.CheckoutTaken{Branch: p.Branch.Name, Private: p.Branch.PrivateRef(), Tip: tip, Theirs: append([]string{}, slices.Sorted(maps.Keys(s.theirs))...)}
	p.Journal.View(func(state *journal.State) {
		if slices.Equal(state.Checkout.Theirs, taken.Theirs) {
			taken.Theirs = nil
		}
	})
	return p.Journal.Append(p.Plan, "", taken)
}

func (p *Pool) checkoutSlot(theirs []string) *Slot {
	repo := *p.Repo
	repo.Exclusive = true
	root := Folder(repo.Root)
	return &Slot{
		Folder: root, Own: p.Own, repo: &repo, branch: p.Branch, theirs: newPathSet(theirs),
		checkout: &checkout{
			journal: p.Journal, plan: p.Plan,
			aside: &aside{root: root, copies: Folder(p.Journal.Dir.Path("aside")), protect: p.Protect},
		},
	}
}

// giveBack returns the checkout to the tip of the branch, and to the user.
// Only what the slot's snapshot changed is reset.
func (s *Slot) giveBack(ctx context.Context) error {
	if s.checkout.returned {
		return nil
	}
	tip, err := s.branch.Tip(ctx)
	if err != nil {
		return err
	}
	changed, err := s.differences(ctx, tip)
	if err != nil {
		return err
	}
	if err := s.switchTo(ctx, tip, changed); err != nil {
		return err
	}
	if err := s.rejoin(ctx, tip); err != nil {
		return err
	}
	return s.checkout.abandon()
}

// abandon records that the checkout is the user's, in whatever state it is.
func (c *checkout) abandon() error {
	c.returned = true
	return c.journal.Append(c.plan, "", journal.CheckoutReturned{})
}
