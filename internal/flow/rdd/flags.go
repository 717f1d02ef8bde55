package rdd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ralph/internal/agent"
	"ralph/internal/flow"
)

// codex is the agent that --codex-exe and --codex-args change.
const codex = "codex"

// Flags declares the flags of ralph.py.
func (f *Flow) Flags(set *pflag.FlagSet) {
	f.flags = set
	set.StringVar(&f.specsDir, "specs-dir", "", "the `folder` of NNNN-*.md specs (default: docs/tasks, else specs)")
	set.StringVar(&f.donePath, "done-path", "",
		"the `file` that lists finished specs (default: the done.md in or beside the folder)")
	set.StringVar(&f.logPath, "log-path", defaultLog, "the `file` to which the agent's output is appended")
	set.StringVar(&f.phrase, "magic-phrase", defaultPhrase, "the `line` with which the agent claims a spec")
	set.IntVar(&f.attempts, "max-attempts-per-spec", defaultAttempts, "the same as --attempts")
	set.StringVar(&f.exe, "codex-exe", codex, "the `program` to start as codex")
	set.StringVar(&f.args, "codex-args", "", "its `arguments`, split at spaces; its output is then read as plain text")
}

// Configure applies the flags. Giving any of them chooses this flow, unless
// another is named.
func (f *Flow) Configure(r *flow.Request) error {
	given := map[string]bool{}
	f.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			given[flag.Name] = true
		}
	})
	if len(given) == 0 {
		return nil
	}
	if f.phrase = strings.TrimSpace(f.phrase); f.phrase == "" || strings.ContainsAny(f.phrase, "\r\n") {
		return errors.New("--magic-phrase must be one line of text, such as " + defaultPhrase)
	}
	if given["specs-dir"] && r.PlanPath != "" {
		return errors.New("--specs-dir and --plan both name the plan; give one of them")
	}
	if given["max-attempts-per-spec"] {
		if f.attempts < 1 {
			return fmt.Errorf("--max-attempts-per-spec is %d; it must be at least 1", f.attempts)
		}
		r.Config.Attempts = f.attempts
	}
	if given["log-path"] {
		f.logPath = r.FromRoot(f.logPath)
	}
	r.Config.Flow = cmp.Or(r.Config.Flow, name)
	r.PlanPath, r.DonePath = cmp.Or(f.specsDir, r.PlanPath), f.donePath
	if given["codex-exe"] || given["codex-args"] {
		return f.configureCodex(r, given["codex-args"])
	}
	return nil
}

// configureCodex makes the program and arguments of the flags the run's agent.
func (f *Flow) configureCodex(r *flow.Request, ownArgs bool) error {
	if strings.TrimSpace(f.exe) == "" {
		return errors.New("--codex-exe is empty; name a program")
	}
	if r.Given("agent") && r.Config.Agent != codex {
		return fmt.Errorf("--codex-exe and --codex-args choose codex, and --agent chooses %s; give one or the other",
			r.Config.Agent)
	}
	spec := r.Config.Agents[codex]
	usual, err := agent.New(codex, spec)
	if err != nil {
		return err
	}
	spec.Command = usual.Command()
	if ownArgs {
		spec.Command, spec.Format = slices.Concat(spec.Command[:1], strings.Fields(f.args), []string{"-"}), "text"
	}
	if f.flags.Changed("codex-exe") {
		spec.Command[0] = f.exe
	}
	agents := map[string]agent.Spec{}
	maps.Copy(agents, r.Config.Agents)
	agents[codex] = spec
	r.Config.Agent, r.Config.Agents = codex, agents
	return nil
}

// Notes says what the header cannot know of an agent that the flags made.
func (f *Flow) Notes(flow.Turn) []string {
	if f.flags != nil && f.flags.Changed("codex-exe") && !f.flags.Changed("codex-args") {
		return []string{flow.Line(f.exe) + " is started as codex, with approvals off; " +
			"for a program that prints plain text, add --codex-args."}
	}
	return nil
}
