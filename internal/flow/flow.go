// Package flow is the vocabulary in which a way of working is written, and
// the rules that every way of working shares. Each subpackage is one flow.
//
// A flow is pure. From a task and its history it returns the next Move, and
// from the state the files that its users expect. It reads no file and no
// clock: the engine hands it a Turn. Asked twice, it answers the same, which is
// all that resuming takes.
package flow

import (
	"io/fs"
	"time"

	"github.com/spf13/pflag"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// Flow is one way of taking a task to a commit. Embed Base for the methods
// that a flow has no use for.
type Flow interface {
	Profile() Profile
	// Flags declares the flags that only this flow has.
	Flags(*pflag.FlagSet)
	// Configure applies those of its flags that were given. It is called on
	// every flow, before the plan is read.
	Configure(*Request) error
	// Recall applies the choices that the flow's own files hold. It is called on
	// the flow that was chosen, with the files that match its Paths.Reads.
	Recall(*Request, *plan.Plan, plan.Files) error
	Paths(*plan.Plan) Paths
	// Notes returns lines for the run's header. The turn has no task.
	Notes(Turn) []string
	// Selects reports whether the turn's task is among those asked for.
	Selects(Turn) bool
	// Next returns what to do next for the turn's task.
	Next(Turn) Move
	// Verdict reads the verdict of an agent's step that changes no code.
	Verdict(*journal.Step) step.Verdict
	// Working returns the task's working files, with nil for each that does not
	// exist yet. They are put in its slot before every step, left in the
	// checkout when it blocks, and removed when it lands or starts over.
	Working(Turn) plan.Files
	// Mirror returns files that show the state in the flow's own format. They
	// are kept current in the checkout. The turn has the task that last moved,
	// if any.
	Mirror(Turn) plan.Files
	// Books returns the files, besides the plan and the progress log, that are
	// written at landing and go into the task's commit.
	Books(Turn) plan.Files
	// Archive returns the files that put away a plan which named another
	// branch, and the new progress log if the flow starts one.
	Archive(Turn, Previous) plan.Files
	// Landmarks returns the lines that the flow's users expect to see printed
	// for an event. The state includes the event.
	Landmarks(journal.Event, *journal.State) []string
}

// Profile holds a flow's name and defaults.
type Profile struct {
	Name string
	// Kinds are the plans for which the flow is chosen.
	Kinds []plan.Kind
	// Agent is the usual agent.
	Agent    string
	Attempts int
	// MaxIterations is the cap on a run; 0 is none.
	MaxIterations int
	// StepLimit replaces the default limit on a step, if it is not zero.
	StepLimit time.Duration
	// StateFile is the name of the file that shows the flow's position, if any.
	StateFile string
	// Prompts holds the flow's templates, NAME.md in its root. It may be nil.
	Prompts fs.FS
}

// Request is what the command line asks of a run.
type Request struct {
	Config *config.Config
	// PlanPath is the plan, and DonePath is where a folder of specs keeps its
	// list of finished ones. Configure sets them as the user typed them.
	PlanPath, DonePath string
	// FromRoot turns any other path that the user typed into one from the root.
	FromRoot func(typed string) string
	// Delay is a pause between steps.
	Delay time.Duration
	// Given reports whether the flag of that name is on the command line.
	Given func(flag string) bool
	// Installed lists the agents that can be started.
	Installed []string
	// NoCommit leaves the tasks that land uncommitted in the checkout.
	NoCommit bool
	// ByHand is set in the manual loop, and Starts in the call that opens it,
	// whose choices hold for later ones.
	ByHand, Starts bool
	// Reset says that the file in which the flow shows its position is not there.
	// If the flow has run before, the unfinished tasks start afresh.
	Reset bool
	// Rest holds the flags with which a later run takes the tasks that the flow's
	// files leave out.
	Rest string
}

// Paths names a flow's files for one plan. Lists hold doublestar globs; see
// plan.Literal.
type Paths struct {
	// Progress is the progress log; empty for a flow that keeps none.
	Progress string
	// Branch is the file that remembers the plan's branch, so that a new one
	// archives the old plan; empty for a flow that keeps no archive.
	Branch string
	// Reads are the files that the flow wants to see in Turn.Files.
	Reads []string
	// Own are the files that count as no change and enter no attempt: working
	// files, mirrors, books, archives and logs.
	Own []string
	// Shared are books to which every task adds, by path. Each step is given
	// them as they are in the checkout, and what it does to them is undone: its
	// changes count only as one of its outputs.
	Shared []string
}

// Previous is the plan that a new one replaced.
type Previous struct {
	Branch string
	// Plan is the content of its file, or nil if no copy is left.
	Plan []byte
}
