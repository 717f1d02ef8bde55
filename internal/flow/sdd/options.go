package sdd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ralph/internal/flow"
	"ralph/internal/plan"
	"ralph/internal/plan/fixplan"
	"ralph/internal/step"
)

// options are the flow's flags.
type options struct {
	spec, from, to           string
	delay, timeout           float64
	fast, kpi, noKPI, noLogs bool
	threshold                float64
	qualityRounds            int
}

// implying lists the flags that mean nothing in another flow, and so choose this one.
var implying = []string{"spec", "from-task", "to-task", "fast", "kpi-check", "kpi-threshold", "max-quality-iterations"}

// Flags declares the flags of agents_loop.py that other flows lack.
func (f *Flow) Flags(set *pflag.FlagSet) {
	set.StringVar(&f.spec, "spec", "", "the spec `folder`; chooses this flow, in which --agent may be auto")
	set.StringVar(&f.from, "from-task", "", "the `id` of the first task to do")
	set.StringVar(&f.to, "to-task", "", "the `id` of the last task to do")
	set.BoolVar(&f.fast, "fast", false, "skip the cleanup and sync steps")
	set.BoolVar(&f.kpi, "kpi-check", true, "send approved work back if its score is below the threshold")
	set.BoolVar(&f.noKPI, "no-kpi-check", false, "land approved work whatever its score")
	set.Float64Var(&f.threshold, "kpi-threshold", 7.5, "the lowest `score` that lands, from 0 to 10")
	set.IntVar(&f.qualityRounds, "max-quality-iterations", 5, "how often a task is sent back for its score")
	set.Float64Var(&f.timeout, "agent-timeout", 1200, "the limit on one step, in `seconds`")
	set.Float64Var(&f.delay, "delay", 0, "a pause after each agent step, in `seconds`")
	set.BoolVar(&f.noLogs, "no-log-files", false, "copy no agent output to "+logDir)
	set.String("ralph-script", "", "has no effect")
	set.Lookup("ralph-script").Hidden = true
	for _, name := range []string{"yolo", "dangerously-bypass-approvals", "full-auto"} {
		always(set, name, "true")
		always(set, "no-"+name, "false")
	}
}

// always declares a flag for approvals, which is accepted with one value only.
func always(set *pflag.FlagSet, name, value string) {
	set.BoolFunc(name, "built-in agents always run with approvals off", func(given string) error {
		if given == value {
			return nil
		}
		return errors.New("built-in agents always run with approvals off; confine them with --sandbox, " +
			"or give your own command under [agents.NAME] in ralph.toml")
	})
	set.Lookup(name).Hidden = true
}

// maxSeconds keeps a number of seconds within what a Duration can hold.
const maxSeconds = 365 * 24 * 60 * 60

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// Configure applies the flags that were given.
func (f *Flow) Configure(r *flow.Request) error {
	within := func(v, low, high float64) bool { return low <= v && v <= high } // NaN is not
	switch {
	case !within(f.threshold, 0, 10):
		return fmt.Errorf("--kpi-threshold %v: scores go from 0 to 10", f.threshold)
	case f.qualityRounds < 0:
		return fmt.Errorf("--max-quality-iterations %d: give 0 or more", f.qualityRounds)
	case !within(f.delay, 0, maxSeconds):
		return fmt.Errorf("--delay %v: give a number of seconds, 0 or more", f.delay)
	case !within(f.timeout, 0.001, maxSeconds):
		return fmt.Errorf("--agent-timeout %v: give a number of seconds above 0", f.timeout)
	case f.spec != "" && r.PlanPath != "":
		return errors.New("--spec and --plan both name the plan; give one of them")
	}
	if i := slices.IndexFunc(implying, r.Given); i >= 0 && !r.Given("flow") {
		r.Config.Flow = name
	} else if i > 0 && !strings.EqualFold(r.Config.Flow, name) {
		return fmt.Errorf("--%s belongs to the %s flow; leave it out, or leave out --flow", implying[i], name)
	}
	r.PlanPath, r.Delay = cmp.Or(f.spec, r.PlanPath), cmp.Or(seconds(f.delay), r.Delay)
	if r.Given("agent-timeout") {
		r.Config.Limits.Step, r.Config.Limits.StepSet = seconds(f.timeout), true
	}
	return nil
}

// Recall reads the state file, and settles the range, the agent and --no-commit
// between it and the flags.
func (f *Flow) Recall(r *flow.Request, p *plan.Plan, files plan.Files) error {
	stored, exists, err := storedState(p, files)
	if err != nil {
		return err
	}
	r.Reset, f.notes = !exists, nil
	if r.Starts {
		stored.From, stored.To, stored.DefaultAgent, stored.NoCommit = "", "", "", false
	}
	f.found = stored
	f.found.ThisRunOnly = []string{}
	for _, choice := range []struct {
		key           string
		stored, given bool
	}{
		{fixplan.RangeKey, stored.From+stored.To != "", true},
		{fixplan.AgentKey, stored.DefaultAgent != "", r.Given("agent")},
		{fixplan.NoCommitKey, stored.NoCommit, true},
	} {
		if !choice.stored && (!r.Starts || !choice.given) {
			f.found.ThisRunOnly = append(f.found.ThisRunOnly, choice.key)
		}
	}
	if !r.Given("no-commit") && stored.NoCommit {
		r.NoCommit = true
		f.notes = append(f.notes, fixplan.Name+" asks for no commits; --no-commit=false overrides it.")
	}
	f.found.NoCommit = r.NoCommit
	f.recallAgent(r)
	return f.recallRange(r, p)
}

// storedState returns what the state file holds for later runs of the plan.
func storedState(p *plan.Plan, files plan.Files) (s fixplan.State, exists bool, err error) {
	for _, file := range slices.Backward(fixplan.Paths(p.Dir)) {
		if files[file] == nil {
			continue
		}
		if s, err = fixplan.Read(files[file]); err != nil {
			return s, true, fmt.Errorf("%s: %w", file, err)
		}
		if p.Kind != plan.TaskFolder && s.Spec != p.Path {
			return fixplan.State{}, true, nil // it is that of another plan in the folder
		}
		return s.Lasting(), true, nil
	}
	return s, false, nil
}

// auto is the agent that stands for a different one in each step.
const auto = "auto"

// rotations lists the agents that take turns at each step under --agent auto.
var rotations = map[string][]string{
	step.Implement: {"claude", "kimi", "glm4"},
	fixStep:        {"glm4", "minimax", "openrouter"},
	cleanupStep:    {"claude", "kimi", "codex"},
	step.Review:    {"codex"},
	syncStep:       {"gemini"},
}

func installed(names, all []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(all, name) })
}

// rotate returns the installed agent whose turn it is at a step, or "".
func rotate(t flow.Turn, name string) string {
	agents := installed(rotations[name], t.Installed)
	if len(agents) == 0 {
		return ""
	}
	turns := 0
	for _, task := range t.State.Tasks {
		for _, s := range task.Steps() {
			if s.Step.Name == name && s.Agent != "" && s.Result.Settled() {
				turns++
			}
		}
	}
	return agents[turns%len(agents)]
}

func (f *Flow) recallAgent(r *flow.Request) {
	c := r.Config
	switch stored := f.found.DefaultAgent; {
	case r.Given("agent"):
		f.found.DefaultAgent = c.Agent
	case stored == auto || slices.Contains(r.Installed, stored) || stored != "" && r.ByHand:
		c.Agent = stored
	case stored != "":
		f.notes = append(f.notes, fmt.Sprintf("%s names the agent %s, which is not installed.", fixplan.Name, stored))
	}
	if c.Agent != auto {
		return
	}
	f.found.DefaultAgent, c.Agent = auto, ""
	if first := append(installed(rotations[step.Implement], r.Installed), r.Installed...); len(first) > 0 {
		c.Agent = first[0]
		f.notes = append(f.notes,
			"With --agent auto the installed agents take turns; "+c.Agent+" does the steps for which none is.")
	}
}

func (f *Flow) recallRange(r *flow.Request, p *plan.Plan) error {
	s := &f.found
	if r.Given("from-task") {
		s.From = f.from
	}
	if r.Given("to-task") {
		s.To = f.to
	}
	if s.From+s.To == "" {
		return nil
	}
	for _, bound := range []string{s.From, s.To} {
		if _, known := p.Lookup(bound); bound != "" && !known &&
			(p.Kind != plan.TaskFolder || !strings.ContainsAny(bound, "0123456789")) {
			return &plan.Pointer{
				Err:  fmt.Errorf("%s has no task %q", p.Path, bound),
				Verb: "status", Tells: "lists the ids that --from-task and --to-task take",
			}
		}
	}
	span := cmp.Or(s.From, "the first") + " through " + cmp.Or(s.To, "the last")
	if !slices.ContainsFunc(p.Tasks, func(t plan.Task) bool { return f.inRange(p, t) }) {
		return fmt.Errorf("%s has no task from %s; correct --from-task and --to-task", p.Path, span)
	}
	if !r.Given("from-task") && !r.Given("to-task") {
		span += ", as " + fixplan.Name + " has it; --from-task and --to-task override it"
	}
	if !slices.Contains(s.ThisRunOnly, fixplan.RangeKey) {
		r.Rest = "--from-task= --to-task="
	}
	f.notes = append(f.notes, "Tasks: "+span+".")
	return nil
}

// Selects takes the tasks in the range.
func (f *Flow) Selects(t flow.Turn) bool { return f.inRange(t.Plan, t.Task) }

func (f *Flow) inRange(p *plan.Plan, t plan.Task) bool {
	from, to := f.found.From, f.found.To
	return (from == "" || place(p, t.ID) >= place(p, from)) && (to == "" || place(p, t.ID) <= place(p, to))
}

// place returns what a range compares an id by: its number in a folder of
// tasks, and elsewhere the position of its task.
func place(p *plan.Plan, id string) int {
	if p.Kind == plan.TaskFolder {
		return fixplan.Number(id)
	}
	task, _ := p.Lookup(id)
	return slices.IndexFunc(p.Tasks, func(t plan.Task) bool { return t.Key == task.Key })
}
