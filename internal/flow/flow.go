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
	"path"
	"time"

	"ralph/internal/config"
	"ralph/internal/plan"
)

// Flow is one way of taking a task to a commit. A flow that does more also
// implements some of the interfaces in optional.go.
type Flow interface {
	Profile() Profile
	// Paths names the flow's files for a plan.
	Paths(*plan.Plan) Paths
	// Next returns what to do next for the turn's task.
	Next(Turn) Move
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

	// SubjectOnly leaves the criteria, and so the body, out of a task's commit.
	SubjectOnly bool
	// NoEmptyCommit ends a task without a commit when its work changes nothing.
	NoEmptyCommit bool
	// Lenient lets a check that was red at the start, and is ignored, fail in any way
	// until it has passed. Such a flow works its way to green.
	Lenient bool
	// NoBlockerFile leaves no BlockerFile for a blocked task. To run again is then
	// to ask for fresh attempts.
	NoBlockerFile bool
	// BlockedMessage, if set, words the end of a run from its blocked task's reason.
	BlockedMessage func(reason string) string
	// SkipRefusal, if set, forbids skipping a task. It is said after the plan's path.
	SkipRefusal string
	// RunningAdvice, if set, is said after the plan's path to a user who retries a
	// task while it runs.
	RunningAdvice string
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
	// files, mirrors, records, archives and logs.
	Own []string
	// Shared are records to which every task adds, by path. Each step is given
	// them as they are in the checkout, and what it does to them is undone: its
	// changes count only as one of its outputs.
	Shared []string
}

// ProgressLog returns the usual place of the progress log, beside the plan.
func ProgressLog(p *plan.Plan) string { return path.Join(p.Dir, "progress.txt") }

// Previous is the plan that a new one replaced.
type Previous struct {
	Branch string
	// Plan is the content of its file, or nil if no copy is left.
	Plan []byte
}
