package cli

import (
	"fmt"
	"io"
	"time"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

// draftView shows a plan being drafted, in the manner of a run. It is a draft.Observer.
type draftView struct {
	view.Palette
	w       io.Writer
	current journal.Step
}

func (v *draftView) line(mark, text string) { fmt.Fprintln(v.w, mark, text) }

func (v *draftView) Asking(call step.Call) {
	v.current = journal.Step{StepStarted: journal.StepStarted{Step: call.Step}, Started: time.Now()}
	v.line(v.Accent("▸"), view.Line("plan with "+call.Agent+" "+call.Model))
}

func (v *draftView) Activity(_ int, e agent.Event) {
	if e.Kind == agent.ToolCall {
		v.line(v.Dim("  │"), v.Dim("→ "+view.Clip(view.Phrase(e.Tool+" "+e.Text), 160)))
		return
	}
	for _, said := range view.Words(e.Text) {
		v.line(v.Dim("  │"), said)
	}
}

func (v *draftView) Ended(r step.Result) {
	v.current.Result, v.current.Ended = r, time.Now()
	var spend view.Spend
	spend.Add(&v.current)
	v.line(v.Dim("·"), "plan ended after "+spend.After(view.Duration(spend.Time)))
}

func (v *draftView) Refused(faults []string) {
	v.line(v.Bad("✗"), "the answer is refused:")
	for _, fault := range faults {
		v.line(" ", view.Line(fault))
	}
}

func (v *draftView) Warn(text string) { v.line(v.Palette.Warn("!"), view.Line(text)) }

// saved shows the plan that was written, and how to start on it.
func (v *draftView) saved(p *plan.Plan, c suggest.Commands) {
	text := "wrote " + view.Line(p.Path) + ": " + view.Count(len(p.Tasks), "task")
	if p.Branch != "" {
		text += ", for the branch " + view.Line(p.Branch)
	}
	v.line(v.Good("✓"), text)
	writeOrder(v.w, p, c)
	fmt.Fprintf(v.w, "\nRead the plan and change what you like, then: %s\n", v.Accent(c.Run()))
}
