package undo_test

import (
	"errors"
	"strings"
	"testing"

	"ralph/internal/control"
	"ralph/internal/engine/undo"
	"ralph/internal/journal"
	"ralph/internal/test/enginetest"
	"ralph/internal/test/gittest"
)

func TestUndo(t *testing.T) {
	for name, c := range map[string]struct {
		// later is what task B lands, and typed what the user has not committed.
		later, typed []string
		refusal      string
	}{
		"later work elsewhere": {later: []string{"b", "1"}},
		"later work conflicts": {later: []string{"a", "2"}, refusal: "In the way: B."},
		"the user's edit":      {later: []string{"b", "1"}, typed: []string{"a", "mine"}, refusal: "your changes to a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := enginetest.New(t)
			p.Drive("A", []string{"a", "1"})
			tip := p.Drive("B", c.later).Landing.Commit
			gittest.Write(t, p.Repo.Root, c.typed...)
			_, err := undoer(p).Undo(t.Context(), "A", 1)
			h := p.Log.Task("A")
			if c.refusal == "" {
				gittest.Must(t, err)
				if files := p.Repo.Show("main", "a") + " " + p.Repo.Show("main", "b"); files != "absent 1" ||
					h.Phase() != journal.PhaseSkipped {
					t.Errorf("A is %s, and the files are %s", h.Phase(), files)
				}
				return
			}
			failure, _ := errors.AsType[control.Failure](err)
			now, _ := p.Branch.Tip(t.Context())
			if !strings.Contains(string(failure), c.refusal) || now != tip || h.Phase() != journal.PhaseDone {
				t.Errorf("A is %s, the branch has moved: %t; %v", h.Phase(), now != tip, err)
			}
		})
	}
}

func TestAnUndoThatTurnsACheckRedChangesNothing(t *testing.T) {
	p := enginetest.New(t, enginetest.Broken, "yes")
	p.Drive("A", []string{enginetest.Broken, "no"})
	_, err := undoer(p).Undo(t.Context(), "A", 1)
	if _, refused := errors.AsType[control.Failure](err); !refused || p.Repo.Show("main", enginetest.Broken) != "no" {
		t.Errorf("the undo gives %v", err)
	}
}

func undoer(p *enginetest.Parts) *undo.Undoer {
	return &undo.Undoer{
		Project: p.Project, Log: p.Log, Store: p.Store, Turns: p.Turns, Files: p.Files, Branch: p.Branch,
		Jobs: p.Steps.Jobs, Lander: p.Landings.Lander,
	}
}
