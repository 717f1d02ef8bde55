package flow

import (
	"cmp"
	"strings"

	"ralph/internal/agent"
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

// Review is met when the call has approved the work as it stands.
func Review(c Call) Stage { return ReviewBy(c, VerdictOf) }

// ReviewBy is Review for a flow whose reviewers have other ways to give a verdict.
func ReviewBy(c Call, verdictOf func(*journal.Step) step.Verdict) Stage {
	c.Word = Approval
	return func(t Turn) Move {
		asked := t.SinceBuilt().Like(c.Step)
		if len(asked) == 0 {
			return Run{c}
		}
		last := asked.Last()
		switch verdict := verdictOf(last); {
		case verdict == step.Approved:
			return nil
		case verdict == step.NeedsChanges:
			return Reject{Cause: journal.CauseReview, Reason: c.Label() + " asked for changes", Feedback: ReviewText(last)}
		case len(asked) < verdictAsks:
			return Run{c}
		default:
			return Reject{Cause: journal.CauseReview, Reason: c.Label() + " gave no verdict, though asked three times", Feedback: ReviewText(last)}
		}
	}
}

// ReviewIfNeeded stands in for the review of a flow that has none. It calls for
// one when the user asked, when the claim changed nothing, and when the guard
// found something.
func ReviewIfNeeded(t Turn) Move {
	if work := t.Work(); !t.Review && !work.Empty() && len(work.Findings) == 0 {
		return nil
	}
	return Review(Agent(step.Review, step.ReadOnly))(t)
}

// VerdictOf returns the verdict of a step: that of its final message, else that
// of a file it wrote. A run that failed gives none.
func VerdictOf(s *journal.Step) step.Verdict {
	if s.Result.Outcome != agent.Finished {
		return step.NoVerdict
	}
	return cmp.Or(step.VerdictIn(s.Result.Message), step.VerdictIn(s.Result.Message, written(s)))
}

// ReviewText returns what a reviewer wrote, in its files and its final message.
func ReviewText(s *journal.Step) string {
	text, message := strings.TrimSpace(written(s)), strings.TrimSpace(s.Result.Message)
	if !strings.Contains(text, message) {
		text = strings.TrimSpace(text + "\n\n" + message)
	}
	return excerpt.Of(text, maxReview)
}

func written(s *journal.Step) string {
	var text strings.Builder
	for _, path := range s.Step.Outputs {
		if content, ok := s.Result.Files[path]; ok {
			text.WriteString(content + "\n")
		}
	}
	return text.String()
}
