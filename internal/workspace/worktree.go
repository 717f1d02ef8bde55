package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ralph/internal/check"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// worktree is what makes a slot one of the pool's worktrees.
type worktree struct {
	pool *Pool
	// record is kept in the worktree's git directory between runs.
	record struct {
		// Setup digests the command and the lock files that setup last ran with.
		Setup string `json:"setup"`
		// Made lists what setup and copying made.
		Made []string `json:"made"`
	}
	// link is the content of its .git file.
	link []byte
	// fresh is set until the worktree is equipped for this run.
	fresh bool
	// base is that of the last Show. It stands in for the branch's tip on a
	// machine that has no branch.
	base string
	// failedSetup is what Slot.FailedSetup returns.
	failedSetup *check.Result
	// ties holds the files that tie a confined worktree to the repository.
	ties plan.Files
}

const (
	slotPrefix = "slot-"
	recordFile = "ralph-slot.json"
)

// Home returns the folder that holds the worktrees of a checkout. It is not
// under .git, where agents and test runners refuse to work.
func Home(repo *git.Repo) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = filepath.Join(os.TempDir(), "ralph-"+strconv.Itoa(os.Getuid()))
	}
	digest := sha256.Sum256([]byte(repo.GitDir))
	return filepath.Join(cache, "ralph", fmt.Sprintf("%s-%x", filepath.Base(repo.Root), digest[:6]))
}

// SlotName returns the name of worktree n within its home.
func SlotName(n int) string { return slotPrefix + strconv.Itoa(n) }

// IsSlot reports whether a worktree's name in the repository is that of a slot.
// Git adds digits to a name that is taken.
func IsSlot(name string) bool {
	n, ok := strings.CutPrefix(name, slotPrefix)
	return ok && strings.Trim(n, "0123456789") == ""
}

func (p *Pool) dir(n int) string { return filepath.Join(cmp.Or(p.Home, Home(p.Repo)), SlotName(n)) }

// existing returns worktree n as an earlier run left it, or nil if there is
// none that git can use.
func (p *Pool) existing(ctx context.Context, n int) *Slot {
	link, err := os.ReadFile(filepath.Join(p.dir(n), ".git"))
	if err != nil {
		return nil
	}
	repo, err := git.Open(ctx, p.dir(n))
	if err != nil || !repo.LinkedTo(p.Repo) || !SameFolder(repo.Root, p.dir(n)) {
		return nil
	}
	// Hooks such as husky's are ignored files, which only the checkout has.
	repo.Hooks, repo.Hold, repo.Exclusive = p.Repo.Hooks, p.Repo.Hold, true
	s := &Slot{Folder: Folder(repo.Root), Own: p.Own, repo: repo, branch: p.Branch, tree: &worktree{pool: p, link: link, fresh: true}}
	if p.Sandbox != nil && (p.confine(s) != nil || s.retie() != nil) {
		return nil
	}
	if data, err := Folder(repo.GitDir).File(recordFile); err == nil {
		_ = json.Unmarshal(data, &s.tree.record) // without a record, setup runs again
	}
	s.theirs = newPathSet(s.tree.record.Made)
	return s
}

// worktree returns worktree n holding a commit and nothing of earlier runs but
// what setup made and what git ignores.
func (p *Pool) worktree(ctx context.Context, n int, commit string) (*Slot, error) {
	s := p.existing(ctx, n)
	reused := s != nil
	if !reused {
		p.adding.Lock()
		err := errors.Join(os.RemoveAll(p.dir(n)), os.MkdirAll(filepath.Dir(p.dir(n)), 0o700))
		if err == nil {
			err = p.Repo.AddWorktree(ctx, p.dir(n), commit)
		}
		p.adding.Unlock()
		if err != nil {
			return nil, fmt.Errorf("make a worktree: %w", err)
		}
		if s = p.existing(ctx, n); s == nil {
			return nil, fmt.Errorf("git cannot use the new worktree %s; run 'ralph clean'", p.dir(n))
		}
		s.head = head{commit: commit}
	}
	if err := errors.Join(s.repo.Quit(ctx), s.setHead(ctx, head{commit: commit}), s.repo.ResetTree(ctx, commit)); err != nil {
		return nil, err
	}
	if s.holds = commit; !reused {
		return s, nil
	}
	status, err := s.repo.Status(ctx, false)
	for _, c := range status.Changes {
		if c.Untracked && !s.theirs.has(c.Path) {
			err = errors.Join(err, s.Unlink(c.Path), os.RemoveAll(s.Path(c.Path)))
		}
	}
	return s, err
}
