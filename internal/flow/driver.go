package flow

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"ralph/internal/agent"
	"ralph/internal/file/atomicfile"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// resolveRounds is how often finished work is fitted to a moved branch.
const resolveRounds = 3

// Driver puts the rules that every flow shares around one flow. It is what the
// engine asks, and it answers for the optional parts that the flow lacks.
type Driver struct {
	flow    Flow
	prompts *template.Template
}

// NewDriver returns the driver of f. Each of overrides, NAME.md, replaces the
// template of that name.
func NewDriver(f Flow, overrides plan.Files) (*Driver, error) {
	prompts, err := ParsePrompts(f.Profile().Prompts, overrides)
	return &Driver{flow: f, prompts: prompts}, err
}

// Profile returns the flow's name and defaults.
func (d *Driver) Profile() Profile { return d.flow.Profile() }

// Paths returns the flow's paths with those that every flow has.
func (d *Driver) Paths(p *plan.Plan) Paths {
	paths := d.flow.Paths(p)
	paths.Own = slices.Concat(paths.Own, p.Globs(), []string{BlockerFile, "**/*" + atomicfile.TempSuffix})
	if paths.Branch != "" {
		paths.Own = append(paths.Own, plan.Literal(paths.Branch))
	}
	if paths.Progress != "" {
		progress := plan.Literal(paths.Progress)
		paths.Reads = append(slices.Clone(paths.Reads), progress)
		paths.Own = append(paths.Own, progress,
			plan.Literal(archiveOf(paths.Progress))+"/progress-*.txt*", plan.Literal(albumOf(paths.Progress))+"/**")
	}
	return paths
}

// archiveOf returns the folder to which a progress log is compacted.
func archiveOf(progress string) string { return path.Join(path.Dir(progress), "archive") }

// albumOf returns the folder for the screenshots that a progress log links.
func albumOf(progress string) string { return path.Join(path.Dir(progress), "progress-screenshots") }

// Decide returns the next move for the turn's task, ready to be made.
func (d *Driver) Decide(t Turn) (Move, error) {
	switch move := First(t, exhausted, givenUp, untouched, resolved, d.flow.Next).(type) {
	case Run:
		return d.Prepare(t, move)
	case Reject:
		if t.Resolving() {
			move.Free, move.Resolve = true, true
		}
		return move, nil
	case Land:
		if t.CommitSubject != "" {
			move.Subject, move.Proposed = t.Subject(t.CommitSubject), false
		} else if len(t.History.Revising) > 0 && !move.Proposed {
			move.Subject += " (revised)"
		}
		if !d.Profile().SubjectOnly {
			move.Body = body(t)
		}
		move.Remarks = append(remarks(t), move.Remarks...)
		return move, nil
	case nil:
		return nil, fmt.Errorf("flow %s has no next step for task %s", d.Profile().Name, t.Task.ID)
	default:
		return move, nil
	}
}

// LandsIfGreen reports whether a check step, which the flow has asked for, is all
// that stands between the work and landing.
func (d *Driver) LandsIfGreen(t Turn, s step.Step) bool {
	_, lands := d.flow.Next(t.after(s, step.Result{Result: agent.Result{Outcome: agent.Finished}})).(Land)
	return lands
}

// exhausted blocks a task that has had all its rounds.
func exhausted(t Turn) Move {
	resolves := 0
	for _, round := range slices.Backward(t.History.Live()) {
		if round.Closed && (round.Rejection == nil || !round.Rejection.Resolve) {
			break
		}
		if round.Closed {
			resolves++
		}
	}
	switch {
	case resolves > resolveRounds:
		reason := fmt.Sprintf("it still does not fit the branch after %d resolve steps", resolveRounds)
		return Block{reason + ": " + t.Retry().Reason}
	case t.History.Used >= t.Attempts:
		return Block{t.Retry().Reason}
	default:
		return nil
	}
}

// Impossible opens the reason of a block that the agent has asked for.
const Impossible = "the agent says that it cannot be done"

// givenUp blocks a task whose builder says that it cannot be done, whatever else
// it says. Another attempt would meet the same obstacle, or be tempted to fake it.
func givenUp(t Turn) Move {
	built := t.Round().Building().Last()
	if built == nil || built.Result.Outcome != agent.Finished {
		return nil
	}
	reason, blocked := step.Blocked(built.Result.Message)
	if !blocked {
		return nil
	}
	return Block{strings.TrimRight(Impossible+": "+Line(reason), ":. ")}
}

// untouched rejects an attempt that changed a protected file.
func untouched(t Turn) Move {
	for _, s := range t.History.Round().Steps {
		if len(s.Undone) > 0 && s.Step.Effect == step.Builds {
			return Reject{
				Cause:    journal.CauseProtected,
				Reason:   "the attempt changed protected files: " + strings.Join(s.Undone, ", "),
				Feedback: "Those changes have been undone. Do the task without touching these files.",
			}
		}
	}
	return nil
}

// resolved opens a round that fits finished work to the branch.
func resolved(t Turn) Move {
	if !t.Resolving() {
		return nil
	}
	c := Agent(step.Resolve, step.Builds)
	// Whoever built the work resolves it, and may claim in the same words.
	if built := t.Live().Building().Last(); built != nil {
		c.Agent, c.Model, c.Phrases = built.Step.Agent, built.Step.Model, built.Step.Phrases
	}
	return Build(c)(t)
}

// Prepare names each call's agent and writes its prompt.
func (d *Driver) Prepare(t Turn, run Run) (Run, error) {
	run = slices.Clone(run)
	for i := range run {
		c := &run[i]
		if c.Kind != step.Agent {
			continue
		}
		switch {
		case c.Name == step.Review && t.Reviewer != "":
			c.Agent = t.Reviewer
		case t.TaskAgent() != "":
			c.Agent = t.TaskAgent()
		}
		var err error
		if c.Prompt, err = d.render(t, *c); err != nil {
			return nil, err
		}
	}
	return run, nil
}
