package workspace

import (
	"context"
	"fmt"

	"ralph/internal/git"
)

// rewoundRef keeps, in its reflog, what Rewind has undone in the user's checkout.
const rewoundRef = "refs/ralph/rewound"

// Rewind undoes what a check has done to the files of the snapshot on show, so
// that the next one judges the code that would land. New files stay, since one
// check may build what another runs.
func (s *Slot) Rewind(ctx context.Context) error {
	status, err := s.repo.Status(ctx, false)
	if err != nil || !s.isAt(status) {
		return err
	}
	was, paths := s.rewritten(status)
	s.rewound = append(s.rewound, paths...)
	if len(was) > 0 && s.InPlace() {
		if err := s.keepRewound(ctx, paths); err != nil {
			return err
		}
	}
	if err := s.repo.SetIndex(ctx, was); err != nil {
		return err
	}
	return s.repo.RestoreFiles(ctx, was)
}

// rewritten returns the snapshot's files that have changed, as HEAD has them.
func (s *Slot) rewritten(status git.Status) (was []git.Entry, paths []string) {
	for _, c := range status.Changes {
		if !c.Absent() && !c.Submodule() && !s.excludes(c.Path) {
			was, paths = append(was, c.Entry), append(paths, c.Path)
		}
	}
	return was, paths
}

// keepRewound saves changes that may be the user's, and not a check's.
func (s *Slot) keepRewound(ctx context.Context, paths []string) error {
	if err := s.repo.Stage(ctx, paths); err != nil {
		return err
	}
	commit, err := s.commitIndex(ctx, s.shown.Commit)
	if err != nil {
		return err
	}
	last, err := s.repo.Resolve(ctx, rewoundRef)
	if err != nil {
		return err
	}
	s.warnings = append(s.warnings, fmt.Sprintf("%s changed during a check; that is undone for the next one, and kept in commit %.10s", paths[0], commit))
	return s.repo.Advance(ctx, rewoundRef, last, commit, "undo between checks")
}
