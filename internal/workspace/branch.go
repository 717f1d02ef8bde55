package workspace

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"ralph/internal/git"
)

// Branch is the branch that tasks land on. It keeps agents from moving it, and
// lets the user. It is safe for concurrent use.
type Branch struct {
	Name string
	// Ref is its full name.
	Ref string

	repo *git.Repo
	// public is the real branch, if this one is a stand-in for it.
	public *Branch

	mu sync.Mutex
	// known is where the branch was last found or put; "" before the first look.
	known string
	// unborn is the commit that stands in for the tip while there is none.
	unborn string
	// agents holds the commits that agents are known to have made.
	agents map[string]bool
	// ahead is where the branch would be if it could have moved, or "". It is read
	// from its ref with the first look.
	ahead string
}

// NewBranch returns the branch of that name, which need have no commit yet.
func NewBranch(repo *git.Repo, name string) *Branch {
	return &Branch{Name: name, Ref: git.BranchRef(name), repo: repo, agents: map[string]bool{}}
}

// Tip returns the commit on which the next task lands: the branch's newest, unless
// the branch is Behind. If an agent has moved the branch, Tip first moves it back,
// keeping what the user committed meanwhile.
func (b *Branch) Tip(ctx context.Context) (string, error) {
	own, err := b.settle(ctx, nil)
	b.mu.Lock()
	defer b.mu.Unlock()
	return cmp.Or(b.ahead, own), err
}

// Recall says where a killed run knew the branch to be, so that Tip takes back
// what its agents did afterwards. It must be the first call.
func (b *Branch) Recall(tip string) { b.known = tip }

// Mend is Tip for a branch that the user may have deleted, and that then stays so.
func (b *Branch) Mend(ctx context.Context) error {
	found, err := b.repo.Resolve(ctx, b.Ref)
	if err == nil && found != "" {
		_, err = b.Tip(ctx)
	}
	return err
}

// Unborn reports whether commit stands in for the tip of a branch without any.
func (b *Branch) Unborn(commit string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return commit == b.unborn
}

// settle returns the branch's newest commit, given how the checkout's HEAD has moved.
// Commits that the user made
// there while it was off the branch are put on the branch too.
func (b *Branch) settle(ctx context.Context, head []git.Move) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	found, err := b.repo.ReadRef(ctx, b.Ref)
	if err != nil {
		return "", err
	}
	if b.unborn == "" && (found == "" || b.known != "" && found != b.known) {
		if b.unborn, err = b.repo.EmptyCommit(ctx); err != nil {
			return "", err
		}
	}
	if b.known == "" {
		b.known = cmp.Or(found, b.unborn)
		if b.ahead, err = b.repo.ReadRef(ctx, b.AheadRef()); err != nil {
			return "", err
		}
	}
	tip, err := b.rightTip(ctx, found, head)
	switch {
	case err != nil:
	case tip == found || tip == b.unborn && found == "":
	case tip == b.unborn:
		err = b.repo.DeleteRefs(ctx, b.Ref)
	default:
		err = b.repo.Advance(ctx, b.Ref, found, tip, git.TakingBack)
	}
	if err != nil {
		return "", err
	}
	b.known = tip
	return tip, nil
}

// rightTip returns where the branch would be if only the user had moved it.
func (b *Branch) rightTip(ctx context.Context, found string, head []git.Move) (string, error) {
	for _, m := range head {
		b.agents[m.To] = b.agents[m.To] || m.ByAgent()
	}
	tip := b.known
	var moves []git.Move
	if found != "" && found != b.known {
		var err error
		if moves, err = b.repo.MovesSince(ctx, b.Ref, b.known); err != nil {
			return "", err
		}
		if tip = found; len(moves) > 0 {
			tip = moves[0].From
		}
	}
	for _, m := range head {
		if m.Commits() && !slices.ContainsFunc(moves, func(on git.Move) bool { return on.To == m.To }) && m.To != tip {
			moves = append(moves, m)
		}
	}
	for _, m := range moves {
		var err error
		if tip, err = b.follow(ctx, tip, m); err != nil {
			return "", err
		}
	}
	return tip, nil
}

// follow returns tip after one more move, if that is the user's.
func (b *Branch) follow(ctx context.Context, tip string, m git.Move) (string, error) {
	if tip == "" {
		tip = b.known
	}
	if m.ByAgent() || m.Plumbing() && b.agents[m.To] {
		return tip, nil
	}
	if m.From == "" {
		m.From = b.known
	}
	if m.Unsigned() {
		if stands, err := b.stands(ctx, tip, m); err != nil || !stands {
			return tip, err
		}
	}
	if m.From == tip {
		return m.To, nil
	}
	// The user committed on top of an agent's commit. Their files go on alone.
	changed, err := b.repo.Changed(ctx, m.From, m.To)
	if err != nil {
		return "", err
	}
	tree, err := b.repo.Overlay(ctx, tip, changed)
	if err != nil {
		return "", err
	}
	return b.repo.Recommit(ctx, m.To, tree, tip)
}

// stands reports whether a move that does not say who made it is taken for the
// user's. It must only add commits, and none that an agent is known to have
// made. Plumbing must have taken them from another branch.
func (b *Branch) stands(ctx context.Context, tip string, m git.Move) (bool, error) {
	forward, err := b.repo.Contains(ctx, m.To, tip)
	if err != nil || b.agents[m.To] || !forward && tip != b.unborn {
		return false, err
	}
	if !m.Plumbing() {
		return true, nil
	}
	holders, err := b.repo.BranchesWith(ctx, m.To)
	return slices.ContainsFunc(holders, func(ref string) bool { return ref != b.Ref }), err
}
