// Package team takes each story through a team of roles, each an agent process
// of its own: designers side by side, implementers in turn, the checks, and
// then every reviewer.
package team

import (
	"cmp"
	"embed"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

//go:embed prompts roles
var embedded embed.FS

// Flow is the team flow.
type Flow struct{}

var _ interface {
	flow.Noter
	flow.Worker
	flow.Mirrorer
	flow.Archiver
	flow.Announcer
} = Flow{}

// Profile returns the flow's defaults.
func (Flow) Profile() flow.Profile {
	return flow.Profile{
		Name:  "team",
		Kinds: []plan.Kind{plan.TeamStories},
		Agent: "claude", Attempts: 3, Prompts: flow.Prompts(embedded), SubjectOnly: true,
	}
}

const (
	// designStep is the name of a designer's step.
	designStep = "design"
	// designTries is how often a designer that fails is started. A story does
	// without the brief after that.
	designTries = 2
	// escalation is the first attempt that is implemented by the strongest model.
	escalation = 3
	strongest  = "opus"
)

// Next designs, implements, checks, reviews and lands.
func (Flow) Next(t flow.Turn) flow.Move {
	return flow.First(t, reuseBriefs, design, implement, verify, review, land)
}

// briefing is what a role's prompt is told besides the turn.
type briefing struct {
	// Persona says who the agent is.
	Persona string
	Briefs  []brief
	// Peers are the other roles of the phase. For an implementer they are those
	// that come later, and Earlier holds the steps of those that came before.
	Peers   []string
	Earlier flow.Steps
	Files   files
	// Shared lists, for a reviewer, the earlier stories whose files the work changes.
	Shared []string
}

// call returns a role's step in a phase.
func call(t flow.Turn, name string, effect step.Effect, role, model string, peers []string) flow.Call {
	c := flow.Agent(name, effect)
	c.Role, c.Model = role, model
	b := briefing{
		Persona: persona(t, role), Briefs: briefs(t), Files: filesOf(t.Task),
		Peers:   slices.DeleteFunc(slices.Clone(peers), func(peer string) bool { return peer == role }),
		Earlier: t.Round().Named(step.Implement),
	}
	if name == step.Review {
		b.Shared = owners(t, t.Work().Touches)
	}
	c.Data = b
	return c
}

// reuseBriefs takes up the briefs that were in the checkout before the story
// began. Once a step has run or been offered, what lies there is a designer's,
// and may be half of it.
func reuseBriefs(t flow.Turn) flow.Move {
	if t.Offered {
		return nil
	}
	for _, round := range t.History.Live() {
		if len(round.Steps) > 0 {
			return nil
		}
	}
	found := flow.Adopt{
		Step:   step.Step{Kind: step.Agent, Name: designStep},
		Result: step.Result{Result: agent.Result{Outcome: agent.Finished}, Files: map[string]string{}},
	}
	for _, file := range briefsOnDisk(t) {
		if text := t.Text(file); strings.TrimSpace(text) != "" {
			found.Step.Outputs, found.Result.Files[file] = append(found.Step.Outputs, file), text
		}
	}
	if len(found.Step.Outputs) == 0 {
		return nil
	}
	return found
}

// design is met when every designer has had its say, or briefs were reused.
func design(t flow.Turn) flow.Move {
	ran := t.Live().Named(designStep)
	if len(ran) > 0 && ran[0].Result.Adopted || len(t.Live().Building()) > 0 {
		return nil
	}
	var run flow.Run
	designers := staffOf(t.Task).Design
	for _, role := range designers {
		c := call(t, designStep, step.ReadOnly, role, cmp.Or(t.Task.Models.Design, strongest), designers)
		c.Outputs = []string{filesOf(t.Task).brief(role)}
		tries := ran.Like(c.Step)
		if len(tries) == 0 || len(tries) < designTries && tries.Last().Result.Outcome != agent.Finished {
			run = append(run, c)
		}
	}
	if len(run) == 0 {
		return nil
	}
	return run
}

// implement is met when each implementer in turn has claimed its part.
func implement(t flow.Turn) flow.Move {
	model := cmp.Or(t.Task.Models.Implement, "sonnet")
	if t.History.Attempt() >= escalation {
		model = strongest
	}
	roles := staffOf(t.Task).Implement
	for i, role := range roles {
		if move := flow.Build(call(t, step.Implement, step.Builds, role, model, roles[i+1:]))(t); move != nil {
			return move
		}
	}
	return nil
}

// review is met when every reviewer approves. All are heard before the work
// goes back, so that one retry can answer them all.
func review(t flow.Turn) flow.Move {
	var reasons, findings []string
	roles := staffOf(t.Task).Review
	for _, role := range roles {
		c := call(t, step.Review, step.ReadOnly, role, cmp.Or(t.Task.Models.Review, strongest), roles)
		c.Outputs = []string{filesOf(t.Task).Review}
		switch move := flow.Review(c)(t).(type) {
		case nil:
		case flow.Reject:
			if len(roles) > 1 {
				move.Feedback = "# " + flow.Line(role) + "\n\n" + move.Feedback
			}
			reasons, findings = append(reasons, move.Reason), append(findings, move.Feedback)
		default:
			return move
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	return flow.Reject{
		Cause: journal.CauseReview, Reason: strings.Join(reasons, "; "), Feedback: strings.Join(findings, "\n\n"),
	}
}

func land(t flow.Turn) flow.Move {
	if message := t.Proposal(); keepsRules(t, message) {
		return flow.Land{Subject: message, Proposed: true, Tally: true}
	}
	return flow.Land{Subject: subjectFromTitle(t), Tally: true}
}

// Notes names the user's own role prompts, and metrics that cannot be kept.
func (Flow) Notes(t flow.Turn) []string {
	var notes []string
	if files := ownPersonas(t); len(files) > 0 {
		notes = append(notes, "Using your role prompts: "+strings.Join(files, ", "))
	}
	if _, err := readMetrics(t); err != nil {
		notes = append(notes, "Warning: "+err.Error())
	}
	return notes
}
