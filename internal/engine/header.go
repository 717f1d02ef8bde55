package engine

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"ralph/internal/engine/turn"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
)

// header returns the event that says how the run is set up.
func (r records) header(place project.Place) (started journal.RunStarted, err error) {
	p, c := r.project, r.project.Config
	started = journal.RunStarted{
		PID: os.Getpid(), Flow: p.Flow.Profile().Name, Branch: r.branch.Name, InPlace: place.InPlace, Where: place.Where,
		Agent: c.Agent, Model: c.Model, Fallback: c.Fallback, Jobs: c.Jobs, Independent: c.Independent,
		Checks: p.Checks, Attempts: c.Attempts, MaxIterations: *c.MaxIterations, DonePath: p.DonePath, Only: p.Only,
		NoCommit: p.NoCommit, ByHand: p.ByHand, Held: p.Held, Invocation: p.Invocation, Chosen: p.Branch != "",
	}
	started.Invocation.Flags = slices.Clone(p.Invocation.Flags)
	for i, f := range started.Invocation.Flags {
		started.Invocation.Flags[i].Value = p.Mask.Mask(f.Value)
	}
	started.Notes, err = turn.Get(r.turns, "", func(t flow.Turn) []string {
		notes := slices.Concat(
			p.Notes, p.Flow.Notes(t), afterKill(t.Run), []string{place.Note}, cautions(p, r.turns.Selected(t)),
		)
		return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	})
	return started, err
}

// withOmissions follows the header with warnings of work that the plan holds outside
// its tasks. As notices they are repeated when the run ends.
func (r records) withOmissions(started journal.RunStarted) []journal.Payload {
	events := []journal.Payload{started}
	for _, p := range r.project.Plan.Omissions(r.project.Only) {
		events = append(events, journal.Notice{Text: p.Place() + ": " + p.Message, Warning: true})
	}
	return events
}

// cautions returns what the user should know about the open tasks before anything is spent.
func cautions(p *project.Project, open []plan.Task) (notes []string) {
	c := p.Config
	if limit := *c.MaxIterations; limit > 0 && limit < len(open) {
		notes = append(
			notes,
			fmt.Sprintf("The iteration cap of %d is below the %d open tasks; --max-iterations 0 lifts it.", limit, len(open)),
		)
	}
	if (c.Jobs > 1 || c.KeepGoing) && !p.Plan.Declared && !c.Independent && len(open) > 1 {
		notes = append(
			notes,
			"The plan declares no dependencies, so its order is taken as one: tasks land in order. "+
				"--independent lets them pass each other.",
		)
	}
	return append(notes, outsideNeeds(p.Plan, open)...)
}

// afterKill says that the last run was killed, if it was, with the warnings that
// it had no chance to sum up and those of its recovery.
func afterKill(last *journal.Run) []string {
	if last == nil || !last.Ended.IsZero() {
		return nil
	}
	notes := []string{"The last run was cut off; this one goes on from there."}
	for _, w := range last.Warnings[max(0, len(last.Warnings)-5):] {
		notes = append(notes, "From the last run: "+w.Text)
	}
	return notes
}

// outsideNeeds warns of open tasks that the selected ones depend on, but that
// the run leaves out.
func outsideNeeds(p *plan.Plan, selected []plan.Task) []string {
	if !p.Declared {
		return nil
	}
	in := map[string]bool{}
	for _, t := range selected {
		in[t.Key] = true
	}
	var notes []string
	for _, t := range selected {
		var ids []string
		for _, key := range p.Needs(t.Key, false) {
			if need, _ := p.Task(key); !in[key] && need.Status == plan.Open {
				ids = append(ids, need.ID)
			}
		}
		if len(ids) > 0 {
			notes = append(
				notes,
				fmt.Sprintf(
					"Warning: %s depends on %s, which is not done and is not part of this run.", t.ID, strings.Join(ids, ", "),
				),
			)
		}
	}
	return notes
}
