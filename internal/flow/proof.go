package flow

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ralph/internal/check/guard"
	"ralph/internal/check/proof"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/step"
)

// Proof returns what the checks have shown about the work as it was built. It may be nil.
func (t Turn) Proof() *proof.Evidence {
	for _, s := range t.SinceBuilt().Checking() {
		if s.Result.Proof != nil {
			return s.Result.Proof
		}
	}
	return nil
}

// Findings returns all that a reviewer must approve: the guard's findings in the
// work, and those of the checks on it.
func (t Turn) Findings() []guard.Finding {
	guarded := t.Work().Findings
	return slices.Concat(guarded, added(t.Proof().Concerns(), guarded))
}

// added returns the findings that are not among the known ones.
func added(findings, known []guard.Finding) []guard.Finding {
	seen := make(map[string]bool, len(known))
	for _, f := range known {
		seen[f.String()] = true
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f guard.Finding) bool { return seen[f.String()] })
}

// approvals returns each reviewer's last word on the work, if that approves it.
func (t Turn) approvals() Steps {
	judged := t.SinceBuilt().Where(func(s *journal.Step) bool { return s.Result.Verdict != step.NoVerdict })
	return judged.Where(func(s *journal.Step) bool {
		return s.Result.Verdict == step.Approved && s == judged.Like(s.Step).Last()
	})
}

// answers returns the task's criteria, each with the first reviewer's answer
// that shows it to be met, else with the first that says anything.
func (t Turn) answers() []step.Criterion {
	all := step.CriteriaIn(t.Criteria())
	for _, s := range t.approvals() {
		for i, c := range s.Result.Criteria[:min(len(all), len(s.Result.Criteria))] {
			if all[i].Verdict != step.Met && (c.Verdict == step.Met || all[i].Evidence == "") {
				all[i] = c
			}
		}
	}
	return all
}

// Bounds on a commit's body. The width is one that the usual commit-msg hooks accept.
const (
	bodyWidth    = 72
	bodyCriteria = 50
)

// body returns the body of the task's commit: each criterion, and what proves it.
func body(t Turn) string {
	var lines []string
	say := func(margin, text string) {
		for line := range strings.SplitSeq(ansi.Wrap(inert(text), bodyWidth-len(margin), ""), "\n") {
			lines, margin = append(lines, margin+line), strings.Repeat(" ", len(margin))
		}
	}
	answers := t.answers()
	for _, c := range answers[:min(len(answers), bodyCriteria)] {
		say("- ", "["+c.Verdict.Words()+"] "+Line(c.Text))
		if c.Evidence != "" {
			say("  ", c.Evidence)
		}
	}
	if len(answers) > bodyCriteria {
		say("- ", "and more, which 'ralph status --json' lists")
	}
	lines = append(lines, "")
	say("", standing(t))
	return strings.Join(lines, "\n")
}

// standing says in a sentence what stands behind the work.
func standing(t Turn) string {
	tests, approval := t.Proof(), t.approvals().Last()
	switch {
	case approval == nil && tests.Tested():
		return "Tested, not reviewed; " + tests.Summary() + "."
	case approval == nil:
		return "Unproven; not reviewed, and " + tests.Summary() + "."
	case approval.Result.ByUser:
		return "Approved by the user; " + tests.Summary() + "."
	case tests.Tested():
		return "Tested and reviewed; " + tests.Summary() + "."
	default:
		return "Reviewed; " + tests.Summary() + "."
	}
}

// What a forge acts on in a commit's message: an order to run no CI, or to close an issue.
var (
	skipsCI     = lazy.Compile(`(?i)\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]`)
	closesIssue = lazy.Compile(`(?i)\b((?:clos|fix|resolv|implement)\w*):? (\S*#\d+|GH-\d+|https?://\S+)`)
)

// inert returns an agent's or a plan's text as one line on which no forge acts.
func inert(text string) string {
	return closesIssue().ReplaceAllString(skipsCI().ReplaceAllString(oneLine(text), "($1)"), "$1 ($2)")
}
