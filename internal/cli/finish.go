package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/journal"
)

// stepFlags are those flags of a run that say how its steps are taken and shown, and
// not which tasks it does.
var stepFlags = []string{
	"plan", "flow", "agent", "model", "fallback", "check", "on-red", "review", "no-review", "reviewer",
	"sandbox", "no-sandbox", "budget", "budget-tokens", "until", "reserve", "plain", "json", "verbose",
}

// addSome gives a command those of the flags that are named.
func (f *runFlags) addSome(cmd *cobra.Command, names ...string) {
	f.cmd = cmd
	for _, name := range names {
		cmd.Flags().AddFlag(f.core.Lookup(name))
	}
	cmd.Flags().SetNormalizeFunc(otherNames)
	cmd.MarkFlagsMutuallyExclusive("sandbox", "no-sandbox")
}

// displaces lists, by a flag that is given, those of an earlier run that it rules out.
var displaces = map[string][]string{
	"agent":      {"model", "fallback"},
	"review":     {"no-review"},
	"reviewer":   {"no-review"},
	"no-review":  {"review", "reviewer"},
	"sandbox":    {"no-sandbox", "in-place", "no-commit"},
	"no-sandbox": {"sandbox"},
	"jobs":       {"no-commit"},
	"in-place":   {"jobs", "sandbox"},
	"no-commit":  {"jobs", "sandbox"},
}

// loadToFinish is load for work on the branch as a whole. That is done, and above all
// checked, as the plan's last run was, unless the flags say otherwise.
func (h *hold) loadToFinish(flags *runFlags) (*session, error) {
	set := flags.cmd.Flags()
	dropped := []string{"until", "max-iterations"}
	set.Visit(func(given *pflag.Flag) { dropped = slices.Concat(dropped, []string{given.Name}, displaces[given.Name]) })
	inherited := func(name string) bool { return set.Lookup(name) != nil && !slices.Contains(dropped, name) }
	last := journal.Invocation{Program: flags.cmd.Root().Name()}
	s, err := h.loadAgain(flags, func(s *session, state *journal.State) []string {
		if run := state.LastAtWorkOn(s.history(state).ID); run != nil {
			last = run.Invocation
		}
		return h.repeat(last, inherited)
	})
	if err != nil {
		return nil, err
	}
	s.Invocation = last // so that advice on how to go on with the plan stays the same
	return s, nil
}

// finish has the engine do some work on the branch as a whole.
func (s *session) finish(cmd *cobra.Command, flags outputFlags, work engineWork) (err error) {
	if s.Choices, err = s.Staffed(); err != nil {
		return err
	}
	if err := s.begin(cmd.Context()); err != nil {
		return err
	}
	return s.conduct(cmd, flags, work)
}
