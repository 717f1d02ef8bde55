package view

import (
	"cmp"
	"slices"

	"ralph/internal/file/excerpt"
	"ralph/internal/journal"
)

// Need is a task that goes no further without a person. Its text is clean.
type Need struct {
	Key, ID, Title string
	Phase          journal.Phase
	// Why is one line, and Words are the question or what came with the last
	// rejection.
	Why   string
	Words []string
	// Ref is where the work so far is saved.
	Ref string
	// Commands are the ways on, the usual one first.
	Commands []string
}

// Needs returns the tasks that are blocked or wait for an answer.
func (s Standing) Needs() []Need {
	var needs []Need
	for _, t := range s.Plan.Tasks {
		if n := s.Need(t); n != nil {
			needs = append(needs, *n)
		}
	}
	return needs
}

// Need returns what a task needs of a person, or nil.
func (s Standing) Need(t *journal.Task) *Need {
	phase, c := t.Phase(), s.Commands
	if phase != journal.PhaseBlocked && phase != journal.PhaseWaiting {
		return nil
	}
	n := &Need{Key: t.Key, ID: Phrase(t.ID), Title: Phrase(t.Title), Phase: phase}
	if phase == journal.PhaseWaiting {
		n.Why, n.Words = "asks a question", Words(t.Question)
		n.Commands = []string{c.Answer(t.ID), c.Task("skip", t.ID)}
	} else {
		n.Why, n.Ref = "is blocked: "+Phrase(t.Block.Reason), Line(t.Ref)
		n.Commands = []string{c.Retry(t.ID), c.Task("skip", t.ID)}
		for _, round := range slices.Backward(t.Live()) {
			if round.Rejection != nil || len(round.Steps) > 0 {
				n.Words = Grounds(round)
				break
			}
		}
	}
	switch { // a loop cannot be skipped
	case s.Plan.Prompt && phase == journal.PhaseWaiting:
		n.Commands[1] = c.Retry(t.ID)
	case s.Plan.Prompt:
		n.Commands = []string{c.Run(), c.Retry(t.ID)}
	}
	return n
}

// maxFeedback bounds, in bytes, what is quoted of a rejection.
const maxFeedback = 800

// Grounds returns the lines that say why a round was rejected, if it was.
func Grounds(round *journal.Round) []string {
	r := round.Rejection
	if r == nil {
		return nil
	}
	if r.Cause != journal.CauseCheck && r.Cause != journal.CauseMerged {
		return Words(excerpt.Of(r.Feedback, maxFeedback))
	}
	for _, s := range slices.Backward(round.Steps) {
		var lines []string
		for _, c := range s.Result.Red() {
			lines = slices.Concat(lines, []string{"$ " + Phrase(cmp.Or(c.Run, c.Name))}, Failing(c.Output))
		}
		if lines != nil {
			return lines
		}
	}
	return Failing(r.Feedback)
}

// Omission is a task that is not done, and that no run will take up.
type Omission struct {
	Key, ID, Title string
	// State is "skipped" or "set aside".
	State string
	// Command brings it back. There is none for a task that the plan cancels.
	Command string
}

// Omissions returns the tasks that are skipped or set aside.
func (s Standing) Omissions() []Omission {
	var all []Omission
	for _, t := range s.Plan.Tasks {
		if t.Phase() != journal.PhaseSkipped {
			continue
		}
		o := Omission{Key: t.Key, ID: Phrase(t.ID), Title: Phrase(t.Title), State: State(t)}
		if t.SetAside() {
			o.Command = s.Commands.RunTask(t.ID)
		} else if t.Skipped {
			o.Command = s.Commands.Task("retry", t.ID)
		}
		all = append(all, o)
	}
	return all
}

// NameOmissions returns a sentence for each state among them: "Skipped, not done: A, B."
func NameOmissions(all []Omission) []string {
	var sentences []string
	for _, state := range []string{string(journal.PhaseSkipped), setAside} {
		var ids []string
		for _, o := range all {
			if o.State == state {
				ids = append(ids, o.ID)
			}
		}
		if ids != nil {
			sentences = append(sentences, sentence(state+", not done: "+Names(ids)))
		}
	}
	return sentences
}

// Advice is a command to type, with a few words on it.
type Advice struct{ Command, Note string }

// Next returns the way on from here, once every Need is seen to.
func (s Standing) Next() Advice {
	c, run := s.Commands, s.Run()
	landed := slices.ContainsFunc(s.Plan.Tasks, func(t *journal.Task) bool { return len(t.Landings()) > 0 })
	switch open := s.Plan.Unfinished(); {
	case s.Live:
		return Advice{c.Plan("logs -f"), "to watch, or '" + c.Plain("stop") + "'"}
	case open > 0:
		return Advice{c.Run(), Count(open, "task") + " to do"}
	case s.WorkLeft():
		return Advice{c.Run(), "to catch the branch up"}
	case s.Wording != nil && s.Wording.Refusal() != nil:
		return Advice{c.Plan("validate"), "the plan has a fault"}
	case landed && run != nil && run.NoCommit:
		return Advice{"git status", "the last run left its work uncommitted"}
	case landed:
		return Advice{c.Plan("report"), "or '" + c.Plan("pr") + "' to open a pull request"}
	}
	for _, o := range s.Omissions() {
		if o.Command != "" {
			return Advice{o.Command, "to have " + o.ID + " done after all"}
		}
	}
	return Advice{c.Plain(`plan "..."`), "nothing is left to do in " + cmp.Or(Line(s.Plan.Path), "this plan")}
}

// Warning is something that a run put right or went around, for a task if ID is set.
type Warning struct {
	ID, Text string
	// Recent is set if the last run gave it.
	Recent bool
}

// Warnings returns those that still bear on the plan, newest run first and
// each once. Every run says anew what is wrong with the plan as a whole, and a
// skipped task leaves nothing to look at.
func (s Standing) Warnings() []Warning {
	var all []Warning
	seen := map[journal.TaskNotice]bool{}
	for i, run := range slices.Backward(s.Runs) {
		for _, w := range run.Warnings {
			t, recent := s.Plan.Task(w.Task), i == len(s.Runs)-1
			if seen[w] || !recent && (w.Task == "" || t.Phase() == journal.PhaseSkipped) {
				continue
			}
			seen[w] = true
			all = append(all, Warning{ID: Phrase(t.ID), Text: Phrase(w.Text), Recent: recent})
		}
	}
	return all
}

// Need adds what a task needs of a person, and the ways on.
func (p *Page) Need(n Need) {
	p.Raw(p.Fold("  ", "    ", p.Phase(n.Phase, n.ID)+" ("+n.Title+") "+n.Why))
	p.Quote("    ", n.Words)
	if n.Ref != "" {
		p.Item("    ", "%s", p.Dim("its work is saved on "+n.Ref))
	}
	for _, command := range n.Commands {
		p.Raw("    " + p.Accent(command))
	}
}
