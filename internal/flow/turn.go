package flow

import (
	"slices"
	"strings"
	"time"

	"ralph/internal/check"
	"ralph/internal/file/textfile"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/suggest"
)

// Settings are the choices of one run that bear on a flow.
type Settings struct {
	// Root is the user's checkout, for making paths relative.
	Root     string
	Attempts int
	// Checks are the run's own; see Turn.AllChecks.
	Checks []check.Check
	// Detect is set while no checks are configured and none has been found.
	Detect bool
	// Excused names the checks that were red at the start and may stay so.
	Excused []string
	// Lenient is the flow's; see [Profile].
	Lenient bool
	// MustFix holds the checks that were red at the start and have to be mended.
	MustFix []step.Checked

	// Agent is the run's first agent, and AgentGiven says a flag named it.
	Agent      string
	AgentGiven bool
	// Installed lists the agents that can be started.
	Installed []string
	// Review has every task reviewed, by Reviewer if that is set; otherwise only
	// work with findings is. ReviewAsked is set if the user chose that and it is
	// not merely the default. It adds a review where a flow would not by itself.
	Review, ReviewAsked bool
	Reviewer            string
	// NoBrowser lets a task land without the screenshot that it asks for.
	NoBrowser bool
	// ServesApp is set when Ralph itself starts the app and takes a screenshot.
	ServesApp     bool
	CommitSubject string
}

// Turn is everything that a flow may know when it is asked something. None of
// it may be modified, or kept beyond the call.
type Turn struct {
	Settings
	Plan *plan.Plan
	// State is the history of the whole plan, and Run the run under way.
	State *journal.Plan
	Run   *journal.Run
	// Task is the task in question, and History its part of State.
	Task    plan.Task
	History *journal.Task
	// Paths are the flow's own.
	Paths Paths
	// Files holds the progress log and what matches Paths.Reads, as they are in
	// the checkout.
	Files plan.Files
	// Diff is the task's work, cut to a size that suits a prompt.
	Diff string
	// Screenshots holds, for Close, those of Evidence that go into the commit.
	Screenshots plan.Files
	// Offered is set while the user has the task's next step to take by hand. What
	// is new in Files is then that step's result, and nothing to Adopt.
	Offered bool
	Now     time.Time
	// Commands are what to suggest in a file, or in words that the journal keeps.
	Commands suggest.Commands
}

// Text returns one of Files as text with plain newlines; "" if it is absent.
func (t Turn) Text(path string) string { return textfile.Text(t.Files[path]) }

// TaskAgent returns the agent that the task names for itself, if any, spelled
// as the installed one is.
func (t Turn) TaskAgent() string {
	if t.Plan.Kind != plan.TaskFolder {
		return "" // the key names a role
	}
	name := t.Task.Agent
	i := slices.IndexFunc(t.Installed, func(installed string) bool { return strings.EqualFold(installed, name) })
	if i < 0 || slices.Contains(t.Installed, name) {
		return name
	}
	return t.Installed[i]
}

// Work returns the task's attempt as it stands.
func (t Turn) Work() step.Work { return t.History.Work }

// AllChecks returns the checks that judge the task: the run's, those that an
// earlier attempt at it brought into being, and its own.
func (t Turn) AllChecks() []check.Check {
	checks := slices.Clone(t.Checks)
	add := func(c check.Check) {
		if !check.Includes(checks, c.Command()) {
			checks = append(checks, c)
		}
	}
	for _, round := range t.History.Live() {
		for _, s := range round.Steps {
			for _, c := range s.Result.Checks {
				if c.Detected {
					add(c.Check())
				}
			}
		}
	}
	for _, run := range t.Task.Checks {
		add(check.Check{Run: run})
	}
	return checks
}

// NeedsEvidence reports whether the task lands only with a screenshot.
func (t Turn) NeedsEvidence() bool { return t.Task.WantsBrowser() && !t.NoBrowser }

// Retry returns why the last round failed, or nil if none has.
func (t Turn) Retry() *journal.Rejected {
	for _, round := range slices.Backward(t.History.Live()) {
		if round.Rejection != nil {
			return round.Rejection
		}
	}
	return nil
}

// Resolving reports whether this round fits finished work to a branch that
// has moved. The Driver has then run the resolve step in place of any building.
func (t Turn) Resolving() bool {
	retry := t.Retry()
	return retry != nil && retry.Resolve
}

// Round returns the settled steps of the round under way.
func (t Turn) Round() Steps { return settled(t.History.Round().Steps) }

// Live returns the settled steps of every round that bears on the work.
func (t Turn) Live() Steps {
	var all Steps
	for _, round := range t.History.Live() {
		all = append(all, settled(round.Steps)...)
	}
	return all
}

// SinceBuilt returns the steps of this round that came after the last one that
// builds: only their judgement is of the work as it stands.
func (t Turn) SinceBuilt() Steps {
	steps := t.Round()
	for i, s := range slices.Backward(steps) {
		if s.Step.Effect == step.Builds {
			return steps[i+1:]
		}
	}
	return steps
}

// Checked returns the newest result of the checks on the work, or nil.
func (t Turn) Checked() *journal.Step {
	onWork := func(s *journal.Step) bool { return s.Before.Revision == t.Work().Revision }
	return t.SinceBuilt().Checking().Where(onWork).Last()
}

// Evidence returns the screenshots of this attempt.
func (t Turn) Evidence() []string {
	if s := t.Round().Where(func(s *journal.Step) bool { return len(s.Result.Evidence) > 0 }).Last(); s != nil {
		return s.Result.Evidence
	}
	return nil
}
