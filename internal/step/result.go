package step

import (
	"slices"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/check/proof"
	"ralph/internal/memory"
	"ralph/internal/plan"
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
// does not was an interrupt, a question or a fault of the environment, and its
// step is run again.
func (r Result) Settled() bool {
	switch r.Outcome {
	case agent.Finished, agent.Failed, agent.TimedOut, agent.ContextOverflow:
		return r.Question == ""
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
	// Revision is the step that last changed the work. Moving the work to a
	// newer base keeps it.
	Revision int      `json:"revision,omitempty"`
	Changes  []Change `json:"changes,omitempty"`
	// Message is the agent's own commit message, if it committed.
	Message string `json:"message,omitempty"`
	// Findings are the places where the work may weaken a test or a check.
	Findings []guard.Finding `json:"findings,omitempty"`
	// Ignored lists the source files that agents wrote for it where git ignores them.
	Ignored []string `json:"ignored,omitempty"`
	// Secrets names the variables whose values the work would commit.
	Secrets []string `json:"secrets,omitempty"`
	// Conflicts lists the files that still hold conflict markers.
	Conflicts []string `json:"conflicts,omitempty"`
	// Unmerged lists the conflicts with the branch that left no markers.
	Unmerged []Unmerged `json:"unmerged,omitempty"`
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
