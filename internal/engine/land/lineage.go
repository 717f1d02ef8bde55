package land

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"ralph/internal/git"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Lineage puts work on other bases, and remembers what each commit of a run is made
// of. That tells, without git, when two commits hold the same code. It is safe for
// concurrent use.
type Lineage struct {
	repo *git.Repo

	mu      sync.Mutex
	origins map[string]origin
	// stacked holds, by work, where it was last put.
	stacked map[step.Snapshot]Stacked
}

// origin is what is known of a commit.
type origin struct{ parent, code string }

// Stacked is work as it is on another base.
type Stacked struct {
	step.Snapshot
	// Conflicts lists the files that hold markers there.
	Conflicts []string
}

// NewLineage returns a lineage that knows no commit yet.
func NewLineage(repo *git.Repo) *Lineage {
	return &Lineage{repo: repo, origins: map[string]origin{}, stacked: map[step.Snapshot]Stacked{}}
}

// Code returns the Top.Code of a commit.
func (l *Lineage) Code(commit string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, ok := l.origins[commit]; ok {
		return known.code
	}
	return commit
}

// CodeOf returns the code that work makes on top of a commit: the same work on the same
// code is the same code.
func (l *Lineage) CodeOf(work step.Snapshot, onto string) string {
	if work.Empty() {
		return l.Code(onto)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(l.Code(onto)+work.Commit)))
}

// note remembers a commit's parent and code.
func (l *Lineage) note(commit, parent, code string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.origins[commit] = origin{parent: parent, code: code}
}

// Stack returns the changes of work on another base. Asked again, it returns the same.
func (l *Lineage) Stack(ctx context.Context, work step.Snapshot, onto string) (s Stacked, err error) {
	if work.Empty() {
		return Stacked{Snapshot: step.At(onto)}, nil
	}
	l.mu.Lock()
	s = l.stacked[work]
	l.mu.Unlock()
	if s.Base == onto {
		return s, nil
	}
	if s, err = l.replay(ctx, work, onto); err != nil {
		return s, fmt.Errorf("put the work on %.7s: %w", onto, err)
	}
	l.note(s.Commit, onto, l.CodeOf(work, onto))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stacked[work] = s
	return s, nil
}

func (l *Lineage) replay(ctx context.Context, work step.Snapshot, onto string) (s Stacked, err error) {
	var tree string
	switch {
	case work.Base == onto:
		return Stacked{Snapshot: work}, nil
	case l.descends(onto, work.Base):
		tree, s.Conflicts, err = l.repo.Merge(ctx, work.Commit, onto)
	default:
		tree, s.Conflicts, err = l.repo.Replay(ctx, work.Base, work.Commit, onto)
	}
	if err != nil {
		return s, err
	}
	s.Base = onto
	s.Commit, err = l.repo.CommitTree(ctx, tree, onto, workspace.AttemptMessage)
	return s, err
}

// descends reports whether this run has itself built commit on top of base.
func (l *Lineage) descends(commit, base string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for commit != base && commit != "" {
		commit = l.origins[commit].parent
	}
	return commit == base
}
