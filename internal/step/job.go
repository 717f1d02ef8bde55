package step

import (
	"context"

	"ralph/internal/agent"
	"ralph/internal/plan"
)

// Job is a group of steps that run side by side in one slot. Most hold one.
type Job struct {
	Slot    int    `json:"slot"`
	TaskID  string `json:"task_id,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	// Branch is the name of the branch that the work is for.
	Branch string `json:"branch,omitempty"`
	// From is the code that the steps start on.
	From Snapshot `json:"from"`
	// Inputs are written into the slot first; a nil one is removed.
	Inputs plan.Files `json:"inputs,omitempty"`
	// Watch are globs of the files that come back in every Result.Left.
	Watch []string `json:"watch,omitempty"`
	// Own are globs of Ralph's own files, which enter no snapshot.
	Own []string `json:"own,omitempty"`
	// Mendable are the files in which a check's rewrite joins the work.
	Mendable []string `json:"mendable,omitempty"`
	// Evidence names the attempt's folder for screenshots.
	Evidence string `json:"evidence,omitempty"`
	Calls    []Call `json:"calls"`
}

// Call is a step made ready to run.
type Call struct {
	// ID numbers the step within its checkout's journal.
	ID   int  `json:"id"`
	Step Step `json:"step"`
	// Agent, Model and Effort are those chosen, after fallbacks and flags.
	Agent  string       `json:"agent,omitempty"`
	Model  string       `json:"model,omitempty"`
	Effort agent.Effort `json:"effort,omitempty"`
	Prompt string       `json:"prompt,omitempty"`
}

// Kind returns the kind of the job's steps.
func (j Job) Kind() Kind { return j.Calls[0].Step.Kind }

// Signals returns the files that end the job's steps by appearing.
func (j Job) Signals() (names []string) {
	for _, c := range j.Calls {
		if c.Step.Signal != "" {
			names = append(names, c.Step.Signal)
		}
	}
	return names
}

// Edits reports whether the job's changes to the code are kept.
func (j Job) Edits() bool { return j.Calls[0].Step.Effect != ReadOnly }

// Snapshot is a state of the code: one commit on top of a commit of the
// branch. Without any change, Commit is Base.
type Snapshot struct {
	Base   string `json:"base,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// At returns the snapshot that is commit itself, unchanged.
func At(commit string) Snapshot { return Snapshot{Base: commit, Commit: commit} }

// Empty reports whether the snapshot changes nothing.
func (s Snapshot) Empty() bool { return s.Commit == s.Base }

// Product is what a job left in its slot.
type Product struct {
	Snapshot
	// Unchanged is set when the job left the code as it found it. The snapshot
	// may still have a newer base, if the user committed meanwhile.
	Unchanged bool `json:"unchanged,omitempty"`
	// Message is that of the last commit the agent made, if it made any.
	Message string `json:"message,omitempty"`
	// Tampered lists protected files outside git that were changed, and are
	// back as they were.
	Tampered []string `json:"tampered,omitempty"`
	// Ignored and Refused are the Work's, after a job that edits.
	Ignored []string  `json:"ignored,omitempty"`
	Refused []Refusal `json:"refused,omitempty"`
	// Warnings say what else the job did that a person should know.
	Warnings []string `json:"warnings,omitempty"`
}

// Runner performs jobs, on this machine or on others.
type Runner interface {
	// Run performs the job. Cancelling ctx ends the steps; what they left is
	// still returned.
	Run(ctx context.Context, job Job, o Observer) (Product, error)
	// Resume takes up a job that a killed run left open; its inputs and prompts
	// are gone. Steps that went on meanwhile are reported to o.
	Resume(ctx context.Context, job Job, o Observer) (Product, error)
}

// Observer hears of a job's progress, from any goroutine.
type Observer interface {
	// Started reports that the slot is ready and the steps are about to run.
	// From then on a crash leaves the job open.
	Started() error
	// Activity reports what the agent of a step is doing.
	Activity(id int, e agent.Event)
	// Finished reports a step's result as soon as it is known, before the code
	// is saved, so that a crash cannot have it paid for twice.
	Finished(id int, r Result) error
}
