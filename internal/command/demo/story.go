package demo

import (
	"errors"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

// Open adds what to know before the run.
func Open(p *view.Page) {
	p.Line("%s: three tasks on a small calendar library, in a temporary repository.", p.Bold("Ralph's demo"))
	p.Line("The agent is a script, not a model. The checks, proof and commits are real.")
	p.Line("Watch %s: its tests will be green, and its claim false.", p.Accent(Caught))
	p.Raw("")
}

// Tell adds, from the journal, how the false claim was caught and what proves the fix.
func Tell(p *view.Page, s view.Standing) error {
	i := slices.IndexFunc(s.Plan.Tasks, func(t *journal.Task) bool { return t.ID == Caught })
	if i < 0 || s.Plan.Tasks[i].Landing == nil {
		return errors.New("the demo's task " + Caught + " has not landed")
	}
	t := s.Plan.Tasks[i]
	first := view.Attempts(t)[0]
	refuted := s.ProofSoFar(t, first)
	if first.Last().Rejection == nil || len(refuted.Tests.Concerns()) == 0 {
		return errors.New("the demo's false claim was not caught")
	}
	p.Heading("The false claim")
	said := view.Words(first.Steps()[slices.IndexFunc(first.Steps(), builds)].Result.Message)
	p.Item("  ", "%q The checks were green.", said[len(said)-1])
	p.Item("  ", "Ralph also ran the old tests on the new code, and the reviewer sent it back:")
	for _, finding := range refuted.Tests.Concerns() {
		p.Item("  "+p.Bad("✗")+" ", "%s", view.Phrase(finding.String()))
	}
	proof := s.Proof(t, *t.Landing)
	p.Heading("The fix that landed, " + s.ShortCommit(*t.Landing))
	p.Criteria("  ", proof.Criteria)
	p.Item("  ", "%s: %s", p.Proven(proof), view.Phrase(proof.Tests.Summary()))
	return nil
}

func builds(s *journal.Step) bool { return s.Step.Effect == step.Builds }

// Close adds where to go from here. Installed says that ralph is on the PATH.
func Close(p *view.Page, folder string, installed bool) {
	command := func(line, what string) { p.Item("  "+p.Accent(view.Pad(line, 29)), "%s", what) }
	p.Heading("Look around")
	p.Raw("  " + p.Accent("cd "+suggest.Word(folder)))
	command("ralph show "+Caught+" --attempt 1", "the false claim, with its diff")
	command("git log", "one commit for each task, with its evidence")
	p.Heading("Try it in a repository of your own")
	p.Raw("  " + p.Accent(`ralph init && ralph plan "a goal" && ralph run`))
	if !installed {
		p.Item("  ", "First put ralph on your PATH. In its source folder: %s", p.Accent("go install ./cmd/ralph"))
	}
}
