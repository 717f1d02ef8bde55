// Package tracker turns a tracker's issues into an ordinary JSON plan, and keeps
// that plan up to date without undoing what a run or the user did to it. Its
// subpackages read one tracker each.
package tracker

import (
	"fmt"
	"slices"
	"strings"

	"ralph/internal/plan"
)

// Limits on one import. A longer text is no task for one fresh context.
const (
	MaxIssues = 5000
	MaxText   = 256 << 10
)

// Issue is an issue, as the task that it becomes.
type Issue struct {
	ID, Title, Description string
	Criteria               []string
	// Priority is lower for what is more urgent.
	Priority float64
	// Closed says that nobody need work on it any more.
	Closed bool
	// Hold says why it cannot be begun although it is open, if it cannot.
	Hold     string
	Blockers []Blocker
}

// Blocker is an issue that must be finished before another.
type Blocker struct {
	// ID is that of its task, if it has one, and else names it for the user.
	ID   string
	Open bool
}

// Note tells the user what became of an issue.
type Note struct{ ID, Text string }

// Batch is what was read from a tracker.
type Batch struct {
	// Tracker tells this tracker from every other.
	Tracker string
	// Name and Branch are for a plan that is new.
	Name, Branch string
	Issues       []Issue
	// LeftOut lists the issues that were asked for, and are not among Issues.
	LeftOut []Note
}

// Add takes an issue into the batch, unless it is beyond the limits.
func (b *Batch) Add(issue Issue) error {
	switch {
	case len(issue.Title)+len(issue.Description)+len(strings.Join(issue.Criteria, "")) > MaxText:
		b.LeaveOut(issue.ID, "its text is longer than 256 KB; split it")
	case len(b.Issues) == MaxIssues:
		return fmt.Errorf("more than %d issues match; import fewer, by label", MaxIssues)
	default:
		b.Issues = append(b.Issues, issue)
	}
	return nil
}

// LeaveOut notes that an issue does not become a task, and why.
func (b *Batch) LeaveOut(id, why string) { b.LeftOut = append(b.LeftOut, Note{id, why}) }

// BranchFor returns the name of a branch for work that the words describe.
func BranchFor(words ...string) string {
	const longest = 40
	notPlain := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(strings.Join(words, " ")), notPlain), "-")
	if slug == "" {
		slug = "work"
	}
	return "ralph/" + strings.TrimRight(slug[:min(len(slug), longest)], "-")
}

// holds returns why each issue that cannot be begun has to wait. A run would go
// ahead of a blocker that is open but not in the plan, or is set aside, so what
// waits for one is set aside in its turn. Planned has the plan's tasks.
func holds(issues []Issue, planned map[string]plan.Status) map[string]string {
	held, waiting, present := map[string]string{}, map[string][]string{}, map[string]bool{}
	finished := func(i Issue) bool { return i.Closed || planned[i.ID] == plan.Done }
	issues = slices.DeleteFunc(slices.Clone(issues), finished)
	for _, issue := range issues {
		present[issue.ID] = true
	}
	var queue []string
	hold := func(id, why string) {
		if held[id] == "" {
			held[id], queue = why, append(queue, id)
		}
	}
	for _, issue := range issues {
		if issue.Hold != "" {
			hold(issue.ID, issue.Hold)
		}
		for _, b := range issue.Blockers {
			waiting[b.ID] = append(waiting[b.ID], issue.ID)
			if b.Open && !present[b.ID] && planned[b.ID] == "" {
				hold(issue.ID, "it waits for "+b.ID+", which is open and not in the plan")
			}
		}
	}
	for len(queue) > 0 {
		blocker := queue[0]
		queue = queue[1:]
		for _, id := range waiting[blocker] {
			hold(id, "it waits for "+blocker+", which is set aside")
		}
	}
	return held
}
