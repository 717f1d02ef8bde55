package text

import (
	"fmt"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
	"ralph/internal/view"
)

// describe adds the lines for the event. Most of the bookkeeping has none.
func (o *entry) describe() {
	switch data := o.event.Data.(type) {
	case journal.IterationStarted:
		o.iteration(data)
	case journal.ChoreStarted:
		o.line(o.Accent("●"), "%s", o.Bold(o.id+": "+view.Phrase(data.Title)))
	case journal.StepStarted:
		o.started(data)
	case journal.Activity:
		o.activity(data)
	case journal.StepFinished:
		o.finished(o.step(data.ID))
	case journal.WorkSaved:
		o.saved(data)
	case journal.Rejected:
		o.rejected(data)
	case journal.Asked:
		o.line(o.Warn("?"), "%s asks:", o.id)
		o.quote(data.Question)
	case journal.Answered:
		o.note("%s answered: %s", o.id, view.Phrase(data.Text))
	case journal.Blocked:
		o.bad("%s: %s", o.Bad(o.id+" blocked"), view.Phrase(data.Reason))
	case journal.Reopened:
		o.note("%s has fresh attempts", o.id)
	case journal.Skipped:
		o.note("%s skipped", o.id)
	case journal.Told:
		o.told(data)
	case journal.Revised:
		o.note("%s is reopened for your change: %s", o.id, view.Phrase(data.Text))
	case journal.Undone:
		o.note("%s undone by %s %s", o.id, view.Commit(data.Commit), view.Phrase(data.Subject))
	case journal.Landed:
		o.landed(data)
	case journal.Awaiting:
		o.awaiting(data)
	case journal.Carried:
		o.note("%s is carried onto what has landed, and judged again there", o.id)
	case journal.Waiting:
		o.warn("waiting for %s until %s (%s): %s", view.Line(data.Agent), view.Clock(data.Until, o.event.Time),
			view.Duration(data.Until.Sub(o.event.Time)), view.Phrase(data.Why))
	case journal.Notice:
		if data.Warning {
			o.message(o.warn, data.Text)
		} else {
			o.message(o.note, data.Text)
		}
	}
}

func (o *entry) awaiting(a journal.Awaiting) {
	if a.Parked {
		o.note("%s keeps its work until the tasks that it depends on have landed", o.id)
		return
	}
	if awaits := view.Awaits(o.plan, o.task); awaits != "" {
		o.note("%s %s", o.id, awaits)
	}
}

func (o *entry) told(t journal.Told) {
	if t.Clear {
		o.note("what you told agents is withdrawn")
	}
	if t.Text != "" {
		o.note("every later step is told: %s", view.Phrase(t.Text))
	}
}

func (o *entry) iteration(i journal.IterationStarted) {
	attempt := fmt.Sprintf("attempt %d", i.Attempt)
	if o.run.Attempts > 0 {
		attempt += fmt.Sprintf(" of %d", o.run.Attempts)
	}
	o.line(o.Accent("●"), "%s %s", o.Bold(o.id+": "+view.Phrase(o.task.Title)), o.Dim("("+attempt+")"))
}

func (o *entry) started(s journal.StepStarted) {
	text := s.Step.Label()
	if s.Step.Kind == step.Agent && s.Agent != "" {
		text += " with " + withModel(s.Agent, s.Model)
	}
	o.line(o.Accent("▸"), "%s", view.Line(text))
}

func (o *entry) activity(a journal.Activity) {
	bar := "  │"
	if len(o.task.Running) > 1 { // steps side by side
		bar = "  " + view.Line(o.step(a.Step).Step.Label()) + " │"
	}
	bar = o.Dim(bar)
	switch a.Kind {
	case agent.ToolCall:
		call := view.Phrase(a.String())
		if !o.verbose {
			call = view.Clip(call, maxToolCall)
		}
		o.text.WriteString(o.prefix + bar + " " + o.Dim("→ "+call) + "\n") // a command is never wrapped
	case agent.Notice:
		o.barred(bar, []string{o.Warn("(" + view.Phrase(a.Text) + ")")})
	default:
		o.barred(bar, view.Words(a.Text))
	}
}

var outcomes = map[agent.Outcome]string{
	agent.Failed:          "failed",
	agent.UsageLimit:      "met a usage limit",
	agent.Transient:       "met an outage",
	agent.NeedsUser:       "needs you",
	agent.ContextOverflow: "ran out of context",
	agent.TimedOut:        "ran out of time",
	agent.Interrupted:     "was interrupted",
}

func (o *entry) finished(s *journal.Step) {
	r, label := s.Result, view.Line(s.Step.Label())
	var spend view.Spend
	spend.Add(s)
	figures := spend.After(view.Duration(spend.Time))
	if r.Worker != "" {
		figures += ", on " + view.Line(r.Worker)
	}
	switch {
	case r.Outcome != agent.Finished:
		detail := strings.TrimSuffix(figures+": "+view.Phrase(r.Detail), ": ")
		o.warn("%s %s after %s", label, outcomes[r.Outcome], detail)
		if r.Cure != "" {
			o.note("%s", view.Line(r.Cure))
		}
	case r.ByUser:
		o.note("%s passed at your word", label)
	case r.ByHand:
		o.note("%s taken from your checkout", label)
	case r.Adopted:
		o.note("%s taken from existing files", label)
	case s.Step.Kind == step.Check:
		o.checks(r)
	case r.Claimed && s.Step.Effect == step.Builds:
		o.note("%s finished in %s; the agent claims the task", label, figures)
	default:
		o.note("%s finished in %s", label, figures)
	}
	o.verdict(label, r.Verdict)
	if o.verbose && r.Session != "" {
		o.note("session %s", view.Line(r.Session))
	}
}

func (o *entry) verdict(label string, v step.Verdict) {
	switch v {
	case step.Approved:
		o.good("%s approved", label)
	case step.NeedsChanges:
		o.bad("%s needs changes", label)
	}
}

func (o *entry) checks(r step.Result) {
	if len(r.Checks)+len(r.Mended) == 0 {
		o.warn("no check ran, so the work is unverified")
	}
	for _, c := range r.Checks {
		c.Name = view.Phrase(c.Name)
		took := view.Duration(c.Duration)
		if r.Worker != "" {
			took += ", on " + view.Line(r.Worker)
		}
		switch {
		case c.Flaky:
			o.warn("check %q is flaky: it failed, then passed on the same code", c.Name)
		case c.Passed:
			o.good("check %q passed in %s", c.Name, took)
		case c.Excused:
			o.warn("%s; excused, since it was red before the run", flow.Failure(c.Result))
		default:
			o.bad("%s after %s", flow.Failure(c.Result), took)
			o.failure(c.Output)
		}
	}
}

// failure adds a failed check's output: what failed, unless the user asks for all.
func (o *entry) failure(output string) {
	if o.verbose {
		o.quote(output)
		return
	}
	o.barred(o.Dim("  │"), view.Failing(output))
}

func (o *entry) saved(w journal.WorkSaved) {
	if len(w.Undone) > 0 {
		o.warn("undid changes to protected files: %s", view.Line(strings.Join(w.Undone, ", ")))
	}
	if w.Work == nil {
		return
	}
	for _, f := range w.Work.Findings {
		o.warn("guard: %s", view.Phrase(f.String()))
	}
	if o.verbose && w.Ref != "" {
		o.note("saved %s on %s", view.Count(len(w.Work.Changes), "changed file"), view.Line(w.Ref))
	}
}

func (o *entry) rejected(r journal.Rejected) {
	reason := view.Phrase(r.Reason)
	if r.Free {
		reason += " (no attempt used)"
	}
	o.bad("%s rejected: %s", o.id, reason)
	switch r.Cause {
	case journal.CauseCheck, journal.CauseMerged: // the output is just above
	case journal.CauseNoClaim, journal.CauseTimeLimit:
		if len(view.Words(r.Feedback)) > 0 {
			o.note("its last words:")
			o.quote(r.Feedback)
		}
	default:
		o.quote(r.Feedback)
	}
}

func (o *entry) landed(l journal.Landed) {
	verb := " landed"
	if l.Partial {
		verb = " partly landed"
	}
	o.good("%s %s %s", o.Good(o.id+verb), view.Commit(l.Commit), view.Phrase(l.Subject))
}
