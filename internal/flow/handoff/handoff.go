// Package handoff passes each task between a project manager, a developer and
// QA. One role runs at a time and names the next; Ralph is the watchdog that
// ends it, runs the checks, and starts the next with its context.
package handoff

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

//go:embed prompts
var embedded embed.FS

// The roles, each the name of its step.
const (
	pm        = "pm"
	developer = "developer"
	qa        = step.QA
)

var roles = []string{pm, developer, qa}

const (
	// maxHandoffs on one task block it.
	maxHandoffs = 20
	// maxPutBacks is how often in a row a role is started again for want of a
	// usable signal.
	maxPutBacks = 2
)

// Flow is the handoff flow.
type Flow struct{}

var _ interface {
	flow.Noter
	flow.Judge
	flow.Worker
	flow.Mirrorer
	flow.Announcer
} = Flow{}

// Profile returns the flow's defaults.
func (Flow) Profile() flow.Profile {
	return flow.Profile{
		Name:  "handoff",
		Kinds: []plan.Kind{plan.Items},
		Agent: "claude", Attempts: 3, Prompts: flow.Prompts(embedded),
	}
}

// Paths names the session's files and the user's prompts for the roles.
func (Flow) Paths(p *plan.Plan) flow.Paths {
	paths := flow.Paths{Progress: flow.ProgressLog(p)}
	paths.Own = []string{sessionDir + "**"}
	paths.Reads = []string{signalFile, pendingFile, taskFile, logFile}
	for _, role := range roles {
		paths.Reads = append(paths.Reads, personaFiles(role)...)
	}
	return paths
}

// Next follows the handoffs. Whoever hands over to QA, the checks come first.
func (Flow) Next(t flow.Turn) flow.Move {
	if move := takeUp(t); move != nil {
		return move
	}
	r := follow(t)
	switch {
	case r.verdict == step.Approved:
		return flow.First(t, flow.Verify, secondOpinion, flow.Feature)
	case r.verdict == step.NeedsChanges:
		return flow.Refusal("qa found bugs", r.last, bugReport(r.last))
	case r.faults > 0 && r.holder == developer && outOfRoom(r.last):
		return flow.Unclaimed(r.last)
	case r.faults > maxPutBacks:
		return flow.Reject{
			Cause: causeSignal, Reason: fmt.Sprintf("%s was started three times, and %s", r.holder, r.fault),
		}
	case r.counted >= maxHandoffs:
		return flow.Block{Reason: fmt.Sprintf("it was handed off %d times without landing", r.counted)}
	case r.holder == qa:
		return flow.First(t, flow.Verify, r.start)
	default:
		return r.start(t)
	}
}

// causeSignal is a role that would not say who goes next.
const causeSignal journal.Cause = "no_signal"

// outOfRoom reports whether a step ended at a limit that it would meet again.
func outOfRoom(s *journal.Step) bool {
	return s.Result.Outcome == agent.TimedOut || s.Result.Outcome == agent.ContextOverflow
}

// secondOpinion is the review that the user asked for. Otherwise QA's is the
// task's review: it has judged the criteria and the findings.
func secondOpinion(t flow.Turn) flow.Move {
	if !t.ReviewAsked {
		return nil
	}
	return flow.ReviewIfNeeded(t)
}

// briefing is what a role's prompt is told besides the turn.
type briefing struct {
	// Persona is the user's own prompt for the role, if there is one.
	Persona string
	// Handoffs are those of the task, oldest first.
	Handoffs []handoff
	// Specifications is all that the PM wrote into the task's file.
	Specifications string
	// Fault is why the role is started again.
	Fault string
	// Signal and TaskFile are paths.
	Signal, TaskFile string
}

// words holds, by role, what the user means by moving the manual loop on.
var words = map[string]string{pm: "HANDOFF:developer", developer: "HANDOFF:qa", qa: flow.Approval}

// start runs the role that holds the task.
func (r relay) start(t flow.Turn) flow.Move {
	c := flow.Agent(r.holder, step.ReadOnly)
	if r.holder == developer {
		c.Effect = step.Builds
	}
	c.Role, c.Signal, c.SignalLine, c.Outputs = r.holder, signalFile, signalLine, []string{taskFile}
	c.MCPConfig = ".claude/settings." + r.holder + ".json"
	data := briefing{Handoffs: r.withOpening(t), Fault: r.fault, Signal: signalFile, TaskFile: taskFile}
	if r.specifications != specificationsOf(t.Task) {
		data.Specifications = r.specifications
	}
	data.Specifications = paragraphs(data.Specifications, r.news(t).String())
	if r.holder == qa {
		c.Criteria = t.Criteria()
	}
	if file := personaFile(t, r.holder); file != "" {
		data.Persona = strings.ReplaceAll(t.Persona(file).Text, "$ARGUMENTS", "--agent "+r.holder)
	}
	c.About, c.Word = t.Task.ID, words[r.holder]
	c.Data, c.Notice = data, r.notice()
	return flow.Run{c}
}

// notice tells the user why the holder is started.
func (r relay) notice() journal.Notice {
	if r.fault != "" {
		return journal.Notice{Text: r.holder + " is started again: " + r.fault, Warning: true}
	}
	h, ok := r.pending()
	if !ok || h.From == watchdog {
		return journal.Notice{}
	}
	text := strings.TrimSuffix(fmt.Sprintf("%s hands off to %s: %s", h.From, h.To, flow.Line(h.Context)), ": ")
	if h.flaw != "" {
		return journal.Notice{Text: text + " (from its HANDOFF line, since " + h.flaw + ")", Warning: true}
	}
	return journal.Notice{Text: text}
}

// personaFiles returns where the user may keep a role's prompt, the first
// choice first.
func personaFiles(role string) []string {
	command := "ralph-worker-single"
	if role == pm {
		command = "ralph-coordinator-single"
	}
	return []string{
		".claude/agents/" + role + ".md",
		".claude/commands/" + command + ".md",
		".claude/skills/" + command + "/SKILL.md",
	}
}

func personaFile(t flow.Turn, role string) string {
	for _, file := range personaFiles(role) {
		if t.Persona(file).Text != "" {
			return file
		}
	}
	return ""
}

// Notes names the user's own prompts, and the session files that are broken.
func (Flow) Notes(t flow.Turn) []string {
	var notes, own []string
	for _, role := range roles {
		if file := personaFile(t, role); file != "" && !slices.Contains(own, file) {
			own = append(own, file)
		}
	}
	if len(own) > 0 {
		notes = append(notes, "Using your role prompts: "+strings.Join(own, ", "))
	}
	for _, err := range readSession(t).broken {
		notes = append(notes, "Warning: "+err.Error()+", so it is passed over.")
	}
	if _, err := readLog(t); err != nil {
		notes = append(notes, "Warning: "+err.Error()+", so it is left as it is; "+
			"mend or delete it, and Ralph fills in its handoffs.")
	}
	return notes
}

// Landmarks prints the promise once the whole plan is done.
func (Flow) Landmarks(e journal.Event, _ *journal.State) []string {
	if ended, ok := e.Data.(journal.RunEnded); ok && ended.Reason == journal.ReasonComplete && !ended.Partly {
		return []string{allComplete}
	}
	return nil
}
