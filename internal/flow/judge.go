package flow

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// Ruling is what a reviewer has said, in whatever way its flow allows.
type Ruling struct {
	Verdict step.Verdict
	// Texts are where its answers for the criteria may be.
	Texts []string
}

// RulingOf returns the usual ruling of a step: the verdict of its final message,
// else that of a file it wrote.
func RulingOf(s *journal.Step) Ruling {
	texts := []string{s.Result.Message, written(s)}
	return Ruling{Verdict: cmp.Or(step.VerdictIn(s.Result.Message), step.VerdictIn(texts...)), Texts: texts}
}

// Judge returns the result of one of a task's steps as it is to be journalled:
// with the verdict, the answer for each criterion, and the false citations that
// those answers rest on. Flows and views go by these. The result comes with the
// cited files that the runner did not find, and the history says which tests ran.
func (d *Driver) Judge(history *journal.Task, s step.Step, r step.Result) step.Result {
	missing := r.Unfounded
	r.Unfounded = nil
	if s.Kind != step.Agent || s.Effect != step.ReadOnly || !r.Settled() || r.Outcome != agent.Finished {
		return r
	}
	ruling := d.ruling(history, &journal.Step{StepStarted: journal.StepStarted{Step: s}, Result: r})
	r.Verdict = ruling.Verdict
	if len(s.Criteria) == 0 {
		return r
	}
	r.Criteria = step.CriteriaIn(s.Criteria, ruling.Texts...)
	for i := range r.Criteria {
		c := &r.Criteria[i]
		if c.Verdict == step.NotMet {
			r.Verdict = step.NeedsChanges
		}
		if cited := unfounded(Turn{History: history}, *c, missing); len(cited) > 0 {
			c.Verdict, c.Evidence = step.Unknown, c.Evidence+" (but "+faults(cited)+")"
			cited = slices.DeleteFunc(cited, func(c step.Citation) bool { return slices.Contains(r.Unfounded, c) })
			r.Unfounded = append(r.Unfounded, cited...)
		}
	}
	return r
}

// unfounded returns the false citations on which a criterion is said to be met.
// What the criterion itself names or the work deletes may be cited for being gone.
func unfounded(t Turn, c step.Criterion, missing []step.Citation) []step.Citation {
	if c.Verdict != step.Met {
		return nil
	}
	return slices.DeleteFunc(step.Citations(c.Evidence), func(cited step.Citation) bool {
		name := path.Base(cited.Name)
		switch {
		case strings.Contains(c.Text, name):
			return true
		case cited.Test:
			return t.Proof().Ran(cited.Name)
		default:
			deletes := func(change step.Change) bool { return change.Deleted && path.Base(change.Path) == name }
			return !slices.Contains(missing, cited) || slices.ContainsFunc(t.Work().Changes, deletes)
		}
	})
}

func faults(cited []step.Citation) string {
	all := make([]string, len(cited))
	for i, c := range cited {
		all[i] = c.Fault()
	}
	return Line(strings.Join(all, ", and "))
}
