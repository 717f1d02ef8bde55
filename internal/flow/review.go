package flow

import (
	"slices"
	"strings"

	"ralph/internal/file/excerpt"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// verdictAsks is how often a reviewer is asked for a verdict on the same work.
const verdictAsks = 3

// maxReview bounds what a retry is told of a review.
const maxReview = 16 << 10

// Approval is the Word of a step that judges the work.
const Approval = "Approved by the user.\n\nResult: " + string(step.Approved)

// Criteria returns what a reviewer answers for. A task that lists none has its title,
// and each change that the user has asked for is one more.
func (t Turn) Criteria() []string {
	criteria := slices.Clip(t.Task.Criteria)
	if len(criteria) == 0 {
		criteria = []string{t.Task.Title}
	}
	for _, change := range t.History.Revising {
		criteria = append(criteria, Line("The user's change is made: "+change))
	}
	return criteria
}

// Review is met when the call has approved the work as it stands, criterion by criterion.
func Review(c Call) Stage {
	return func(t Turn) Move {
		c := c
		c.Criteria = t.Criteria()
		return Approve(c)(t)
	}
}

// Approve is Review for the criteria that the call has, which may be none.
func Approve(c Call) Stage {
	c.Word = Approval
	return func(t Turn) Move {
		asked := t.SinceBuilt().Like(c.Step)
		undecided := asked.Where(func(s *journal.Step) bool { return s.Result.Verdict == step.NoVerdict })
		switch last := asked.Last(); {
		case last == nil:
			return Run{c}
		case last.Result.Verdict == step.NeedsChanges:
			return Refusal(c.Label()+" asked for changes", last, ReviewText(last))
		case last.Result.Verdict == step.Approved && PutBack(asked) == "":
			return nil
		case last.Result.Verdict == step.Approved:
			again := c
			again.Notice = journal.Notice{Text: c.Label() + " is asked again: " + PutBack(asked), Warning: true}
			return Run{again}
		case len(undecided) < verdictAsks:
			return Run{c}
		default:
			return Refusal(c.Label()+" gave no verdict, though asked three times", last, ReviewText(last))
		}
	}
}

// PutBack returns why the newest of a reviewer's runs on one piece of work has
// to be made again, or "". That is asked of the first approval whose evidence is
// false. After it, the criteria that rest on such evidence count as unknown.
func PutBack(runs Steps) string {
	doubted := runs.Where(func(s *journal.Step) bool {
		return s.Result.Verdict == step.Approved && len(s.Result.Unfounded) > 0
	})
	if len(doubted) != 1 || doubted[0] != runs.Last() {
		return ""
	}
	return "it cited evidence, but " + faults(runs.Last().Result.Unfounded)
}

// Refusal returns the rejection for a review, and names the first criterion that it found unmet.
func Refusal(reason string, review *journal.Step, feedback string) Reject {
	for _, c := range review.Result.Criteria {
		if c.Verdict == step.NotMet {
			reason += " (not met: " + Line(c.Text) + ")"
			break
		}
	}
	return Reject{Cause: journal.CauseReview, Reason: reason, Feedback: feedback}
}

// ReviewIfNeeded stands in for the review of a flow that has none. Unless every
// task is reviewed, it calls for one when the claim changed nothing, and when
// there are findings.
func ReviewIfNeeded(t Turn) Move {
	if !t.Review && !t.Work().Empty() && len(t.Findings()) == 0 {
		return nil
	}
	return Review(Agent(step.Review, step.ReadOnly))(t)
}

// ReviewText returns what a reviewer wrote, in its files and its final message.
func ReviewText(s *journal.Step) string {
	text, message := strings.TrimSpace(written(s)), strings.TrimSpace(s.Result.Message)
	if !strings.Contains(text, message) {
		text = strings.TrimSpace(text + "\n\n" + message)
	}
	return excerpt.Of(text, maxReview)
}

// written returns the prose among a step's outputs.
func written(s *journal.Step) string {
	var text strings.Builder
	for _, path := range s.Step.Outputs {
		if content, ok := s.Result.Files[path]; ok && !strings.HasSuffix(path, ".json") {
			text.WriteString(content + "\n")
		}
	}
	return text.String()
}
