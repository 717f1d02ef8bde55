package step

import (
	"slices"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/check/proof"
	"ralph/internal/memory"
	"ralph/internal/plan"
	"ralph/internal/secret/leak"
)

// Result is how a step ended. A check step that ran to its end is Finished,
// whether or not its checks passed.
type Result struct {
	agent.Result
	// Claimed is set when the agent said, or marked, that the task is done.
	Claimed bool `json:"claimed,omitempty"`
	// Verdict is what the flow made of a step that judges the work.
	Verdict Verdict `json:"verdict,omitempty"`
	// Criteria are its answers for the Step.Criteria, and for any that it added.
	Criteria []Criterion `json:"criteria,omitempty"`
	// Unfounded lists the files it cites that do not exist, and the tests that did not run.
	Unfounded []Citation `json:"unfounded,omitempty"`
	// Question is a decision that the agent asks of the user.
	Question string `json:"question,omitempty"`
	// Files are the declared outputs that the step wrote, as text.
	Files map[string]string `json:"files,omitempty"`
	// Notes are what the agent left for the progress log.
	Notes  memory.Notes `json:"notes,omitzero"`
	Checks []Checked    `json:"checks,omitempty"`
	// Mended lists the work's files that a check rewrote. The checks stopped there,
	// to run again on the work with that rewrite.
	Mended []string `json:"mended,omitempty"`
	// PlanGone is set when the agent of a plan's last task took its files away.
	PlanGone bool `json:"plan_gone,omitempty"`
	// Void is set when the step judged the work on a base that did not land.
	Void bool `json:"-"`
	// Proof is what a check step showed about the work; nil if it judged none.
	Proof *proof.Evidence `json:"proof,omitempty"`
	// Evidence lists the attempt's screenshots so far, by absolute path.
	Evidence []string `json:"evidence,omitempty"`
	// ByUser is set when the user's word stands in for the step.
	ByUser bool `json:"by_user,omitempty"`
	// ByHand is set when the step was taken outside Ralph, in the manual loop.
	ByHand bool `json:"by_hand,omitempty"`
	// Adopted is set when the result was found in files and not produced here.
	Adopted bool `json:"adopted,omitempty"`
	// Worker names the machine that ran the step, if it was another.
	Worker string `json:"worker,omitempty"`
	// Left holds the job's watched files as the step left them. It is not
	// journalled.
	Left plan.Files `json:"left,omitempty"`
}

// Checked is the result of one check within a step.
type Checked struct {
	check.Result
	// Excused is set when a failure is not held against the task.
	Excused bool `json:"excused,omitempty"`
	// Detected is set when the check was found by this step, not given to it.
	Detected bool `json:"detected,omitempty"`
}

// Settled reports whether the result says something about the task. One that
// does not was an interrupt, a question, a check's rewrite or a fault of the
// environment, and its step is run again.
func (r Result) Settled() bool {
	switch r.Outcome {
	case agent.Finished, agent.Failed, agent.TimedOut, agent.ContextOverflow:
		return r.Question == "" && len(r.Mended) == 0 && !r.Void
	default:
		return false
	}
}

// Red returns the checks that fail the step.
func (r Result) Red() []Checked {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Checked) bool { return c.Passed || c.Excused })
}

// Work is a task's attempt as it stands, and what Ralph saw in it.
type Work struct {
	Snapshot
	// Ahead is the unlanded work of other tasks that the base held.
	Ahead []Dependency `json:"ahead,omitempty"`
	// Revision is the step that last changed the work. Moving the work to a
	// newer base keeps it.
	Revision int      `json:"revision,omitempty"`
	Changes  []Change `json:"changes,omitempty"`
	// Message is the agent's own commit message, if it committed.
	Message string `json:"message,omitempty"`
	// Findings are the places where the work may weaken a test or a check.
	Findings []guard.Finding `json:"findings,omitempty"`
	// Ignored lists the files that agents wrote for it where git ignores them, and
	// Refused those that git would not take. Neither kind is in the snapshot.
	Ignored []string  `json:"ignored,omitempty"`
	Refused []Refusal `json:"refused,omitempty"`
	// Leaks is what the work must not commit.
	Leaks leak.Leaks `json:"leaks,omitempty"`
	// Conflicts lists the files that still hold conflict markers.
	Conflicts []string `json:"conflicts,omitempty"`
	// Unmerged lists the conflicts with the branch that left no markers.
	Unmerged []Unmerged `json:"unmerged,omitempty"`
}

// Dependency is a task's work, at a Work.Revision.
type Dependency struct {
	Key      string `json:"key"`
	Revision int    `json:"revision,omitempty"`
}

// Refusal is a file that git would not stage, and its reason.
type Refusal struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Unmerged is a file of which a merge kept one side, as it does with a binary one.
type Unmerged struct {
	Path string `json:"path"`
	// Own is the revision that shows the task's side, or "" if that deletes the file.
	Own string `json:"own,omitempty"`
}

// Change counts the lines changed in one file; none for a binary one.
type Change struct {
	Path    string `json:"path"`
	Added   int    `json:"added,omitempty"`
	Removed int    `json:"removed,omitempty"`
	New     bool   `json:"new,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
}

// Paths returns the files that the work changes.
func (w Work) Paths() []string {
	paths := make([]string, len(w.Changes))
	for i, c := range w.Changes {
		paths[i] = c.Path
	}
	return paths
}

// Touches reports whether the work changes a file.
func (w Work) Touches(path string) bool {
	return slices.ContainsFunc(w.Changes, func(c Change) bool { return c.Path == path })
}
