package view

import (
	"slices"
	"strings"

	"ralph/internal/check/proof"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// Proof is what shows that a task's work does what was asked. Its text is clean.
type Proof struct {
	// Tests is what the checks showed test by test, or nil.
	Tests *proof.Evidence
	// Approvers are the reviewers who approved it, and Reviews the last step of
	// each who judged it.
	Approvers []string
	Reviews   []*journal.Step
	// Checks are those that passed on it. They show only that nothing broke.
	Checks   []string
	Criteria []step.Criterion
	// Screenshots are paths, which OpenImage opens.
	Screenshots []string
}

// Proof returns the proof of one of a task's landings.
func (s Standing) Proof(t *journal.Task, l journal.Landing) Proof {
	var steps []*journal.Step
	if led := Leading(t, l); len(led) > 0 {
		steps = led[len(led)-1].Steps()
	}
	return s.proof(t, steps, true)
}

// ProofSoFar returns what is known of an attempt that has not landed.
func (s Standing) ProofSoFar(t *journal.Task, a Attempt) Proof { return s.proof(t, a.Steps(), false) }

// proof reads the steps since the work was last built.
func (s Standing) proof(t *journal.Task, steps []*journal.Step, landed bool) Proof {
	var p Proof
	for _, st := range steps {
		switch r := st.Result; {
		case st.Step.Effect == step.Builds:
			p = Proof{}
		case !r.Settled() || st.Step.Name == step.Baseline:
		case st.Step.Kind == step.Check:
			p.checked(st)
		case st.Step.Name == step.Review || st.Step.Name == step.QA:
			same := func(earlier *journal.Step) bool { return earlier.Step.Label() == st.Step.Label() }
			p.Reviews = append(slices.DeleteFunc(p.Reviews, same), st)
		}
		if len(st.Result.Evidence) > len(p.Screenshots) {
			p.Screenshots = st.Result.Evidence
		}
	}
	for _, st := range p.Reviews {
		p.judged(st, landed)
	}
	if len(p.Criteria) == 0 {
		p.Criteria = s.Unjudged(t)
	}
	return p
}

// Unjudged returns a task's criteria as they stand before any review.
func (s Standing) Unjudged(t *journal.Task) []step.Criterion {
	criteria := []step.Criterion{}
	for _, text := range s.Asks(t).Criteria {
		criteria = append(criteria, step.Criterion{Text: Phrase(text), Verdict: step.Unknown})
	}
	return criteria
}

func (p *Proof) checked(st *journal.Step) {
	r := st.Result
	// A check in the queue asks only whether the work still passes.
	if r.Proof != nil && (st.Step.Name != step.Merged || p.Tests == nil) {
		p.Tests = r.Proof
	}
	p.Checks = nil
	for _, c := range r.Checks {
		if c.Passed {
			p.Checks = append(p.Checks, Phrase(c.Name))
		}
	}
}

// judged takes in a review. Some flows read an approval from a file of their
// own, so one that let the work land needs no verdict.
func (p *Proof) judged(st *journal.Step, landed bool) {
	r, judge := st.Result, Phrase(st.Step.Label())
	if r.ByUser {
		judge = "you"
	}
	approved := r.Verdict == step.Approved || r.ByUser || landed && r.Verdict != step.NeedsChanges
	if approved && !slices.Contains(p.Approvers, judge) {
		p.Approvers = append(p.Approvers, judge)
	}
	for _, c := range r.Criteria {
		p.answered(step.Criterion{Text: Phrase(c.Text), Verdict: c.Verdict, Evidence: Phrase(c.Evidence)})
	}
}

// answered takes in one reviewer's answer. Among several, "not met" outweighs
// "met", which outweighs one who could not tell.
func (p *Proof) answered(c step.Criterion) {
	weight := []step.Answer{step.Unknown, step.Met, step.NotMet}
	if !slices.Contains(weight, c.Verdict) {
		c.Verdict = step.Unknown
	}
	i := slices.IndexFunc(p.Criteria, func(known step.Criterion) bool { return known.Text == c.Text })
	if i < 0 {
		p.Criteria = append(p.Criteria, c)
	} else if slices.Index(weight, c.Verdict) > slices.Index(weight, p.Criteria[i].Verdict) {
		p.Criteria[i] = c
	}
}

// Level is the proof for scripts: "tested", "reviewed", "both" or "none".
func (p Proof) Level() string {
	switch tested, reviewed := p.Tests.Tested(), len(p.Approvers) > 0; {
	case tested && reviewed:
		return "both"
	case tested:
		return "tested"
	case reviewed:
		return "reviewed"
	default:
		return "none"
	}
}

// Unproven reports whether neither a test nor a reviewer vouches for the work.
func (p Proof) Unproven() bool { return p.Level() == "none" }

// Label is Level for people.
func (p Proof) Label() string {
	switch level := p.Level(); level {
	case "none":
		return "unproven"
	case "both":
		return "tested and reviewed"
	default:
		return level
	}
}

// CompareProofs orders the weaker of two proofs first.
func CompareProofs(a, b Proof) int { return slices.Compare(a.strength(), b.strength()) }

func (p Proof) strength() []int {
	open := 0
	for _, c := range p.Criteria {
		if c.Verdict != step.Met {
			open++
		}
	}
	return []int{slices.Index([]string{"none", "reviewed", "tested", "both"}, p.Level()), -open}
}

// Summary says in a line what was seen: "passed unit; approved by review".
func (p Proof) Summary() string {
	if p.Tests.Tested() {
		return Phrase(p.Tests.Summary()) + "; " + p.passed()
	}
	return p.passed()
}

func (p Proof) passed() string {
	parts := []string{"no check passed"}
	if len(p.Checks) > 0 {
		parts[0] = "passed " + strings.Join(p.Checks, ", ")
	}
	if len(p.Approvers) > 0 {
		parts = append(parts, "approved by "+strings.Join(p.Approvers, ", "))
	}
	if len(p.Screenshots) > 0 {
		parts = append(parts, Count(len(p.Screenshots), "screenshot"))
	}
	return strings.Join(parts, "; ")
}

// Lines says in sentences all that was seen.
func (p Proof) Lines() []string {
	lines := []string{sentence(p.passed())}
	if p.Tests != nil {
		for _, line := range p.Tests.Lines() {
			lines = append(lines, Phrase(line))
		}
	}
	return lines
}

// sentence gives words that open in ASCII a capital and a full stop.
func sentence(words string) string { return strings.ToUpper(words[:1]) + words[1:] + "." }

// Mark returns the sign of a verdict on a criterion.
func Mark(verdict step.Answer) string {
	return map[step.Answer]string{step.Met: "✓", step.NotMet: "✗", step.Unknown: "?"}[verdict]
}

// Proven gives a proof's label its colour.
func (p Palette) Proven(by Proof) string {
	if by.Unproven() {
		return p.Warn(by.Label())
	}
	return p.Good(by.Label())
}

// Criteria adds each criterion with its verdict and what shows it.
func (p *Page) Criteria(indent string, criteria []step.Criterion) {
	paint := map[step.Answer]func(string) string{step.Met: p.Good, step.NotMet: p.Bad, step.Unknown: p.Warn}
	for _, c := range criteria {
		p.Item(indent+paint[c.Verdict](Mark(c.Verdict))+" ", "%s", c.Text)
		if c.Evidence != "" {
			p.Item(indent+"    ", "%s", p.Dim(c.Evidence))
		}
	}
}
