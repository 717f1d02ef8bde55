package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/atomicfile"
	"ralph/internal/check"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/proc"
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
	// ties holds the files that tie a confined worktree to the repository.
	ties plan.Files
}

const (
	slotPrefix = "slot-"
	recordFile = "ralph-slot.json"
)

// lockFiles matches the files that decide what setup installs.
const lockFiles = "{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,bun.lockb,go.sum,requirements*.txt,gradle.lockfile,packages.lock.json,*.lock}"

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

// equip gives a worktree what a checkout has beyond its tracked files.
func (s *Slot) equip(ctx context.Context, submodulesMoved bool) error {
	w, p := s.tree, s.tree.pool
	if _, err := os.Stat(s.Path(".gitmodules")); err == nil && (w.fresh || submodulesMoved) {
		p.adding.Lock() // git writes to the shared configuration
		err := s.repo.UpdateSubmodules(ctx, p.Repo)
		p.adding.Unlock()
		if err != nil {
			return fmt.Errorf("fill the worktree's submodules: %w; 'git submodule update --init --recursive' in your checkout may help", err)
		}
	}
	if w.fresh {
		if err := s.copyIn(); err != nil {
			return err
		}
		w.fresh = false
	}
	if p.Config.Setup == "" {
		return nil
	}
	locks, err := s.Read([]string{lockFiles, "*/" + lockFiles})
	if err != nil {
		return err
	}
	inputs, _ := json.Marshal(locks) // sorts the names; bytes always encode
	if digest := fmt.Sprintf("%x", sha256.Sum256(append(inputs, p.Config.Setup...))); digest != w.record.Setup {
		return s.setUp(ctx, digest)
	}
	return nil
}

// copyIn copies the files that the user has named from their checkout.
func (s *Slot) copyIn() error {
	checkout := Folder(s.tree.pool.Repo.Root)
	for _, pattern := range s.tree.pool.Config.Copy {
		names, err := doublestar.Glob(os.DirFS(string(checkout)), filepath.ToSlash(filepath.Clean(pattern)))
		if err != nil {
			return fmt.Errorf("workspace.copy: %s: %w", pattern, err)
		}
		for _, name := range names {
			from, err := filepath.EvalSymlinks(checkout.Path(name))
			if err == nil {
				err = s.copyTree(from, name)
			}
			if err != nil {
				return fmt.Errorf("copy %s into the worktree: %w", name, err)
			}
			s.theirs[name], s.theirs[name+"/"] = true, true
		}
	}
	return s.remember()
}

func (s *Slot) copyTree(from, name string) error {
	return eachFile(from, func(below string) error {
		if err := s.Unlink(name + below); err != nil {
			return err
		}
		return copyFile(from+below, s.Path(name+below))
	})
}

// setupError reports that the user's setup command failed.
type setupError struct{ check.Result }

func (e *setupError) Error() string {
	return fmt.Sprintf("workspace.setup (%s) exited %d in a worktree; mend it in ralph.toml, or list the files that it needs in workspace.copy\n%s", e.Run, e.ExitCode, e.Output)
}

// setUp runs the user's setup command. Nothing that it makes or changes enters
// a snapshot.
func (s *Slot) setUp(ctx context.Context, digest string) error {
	p := s.tree.pool
	result, err := check.Check{Run: p.Config.Setup}.Exec(p.Abort, proc.Cmd{
		Dir: string(s.Folder), Env: append(git.Environ(), s.Env()...), Hold: p.Repo.Hold, Writable: s.Writable(),
	}, p.SetupLimit)
	if err := errors.Join(s.retie(), s.repo.ResetTree(ctx, s.holds), s.disown(ctx), err); err != nil {
		return err
	}
	if !result.Passed {
		result.Output = p.Mask.Mask(result.Output)
		return errors.Join(&setupError{result}, s.remember())
	}
	s.tree.record.Setup = digest
	return s.remember()
}

func (s *Slot) remember() error {
	record := &s.tree.record
	if record.Made = slices.Sorted(maps.Keys(s.theirs)); record.Setup == "" && len(record.Made) == 0 {
		return nil
	}
	data, _ := json.Marshal(record) // strings always encode
	return atomicfile.Write(filepath.Join(s.repo.GitDir, recordFile), data, 0o600)
}
