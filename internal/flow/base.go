package flow

import (
	"path"

	"github.com/spf13/pflag"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// Base gives a flow the behaviour of one that keeps a progress log beside its
// plan, and nothing else.
type Base struct{}

// Flags declares none.
func (Base) Flags(*pflag.FlagSet) {}

// Configure changes nothing.
func (Base) Configure(*Request) error { return nil }

// Recall changes nothing.
func (Base) Recall(*Request, *plan.Plan, plan.Files) error { return nil }

// Paths names the progress log.
func (Base) Paths(p *plan.Plan) Paths { return Paths{Progress: path.Join(p.Dir, "progress.txt")} }

// Notes has nothing to add.
func (Base) Notes(Turn) []string { return nil }

// Selects takes every task.
func (Base) Selects(Turn) bool { return true }

// Verdict is VerdictOf.
func (Base) Verdict(s *journal.Step) step.Verdict { return VerdictOf(s) }

// Working returns no files.
func (Base) Working(Turn) plan.Files { return nil }

// Mirror returns no files.
func (Base) Mirror(Turn) plan.Files { return nil }

// Books returns no files.
func (Base) Books(Turn) plan.Files { return nil }

// Archive returns no files.
func (Base) Archive(Turn, Previous) plan.Files { return nil }

// Landmarks prints nothing.
func (Base) Landmarks(journal.Event, *journal.State) []string { return nil }
