package cli

import (
	"github.com/spf13/cobra"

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

// finish has the engine do some work on the branch as a whole. Advice on how to go on
// with the plan still repeats the flags of its last run.
func (s *session) finish(cmd *cobra.Command, flags outputFlags, work engineWork) error {
	if err := s.staff(); err != nil {
		return err
	}
	if err := s.begin(cmd.Context()); err != nil {
		return err
	}
	s.Invocation = journal.Invocation{Program: cmd.Root().Name()}
	s.history(func(state *journal.State, p *journal.Plan) {
		if last := state.LastRunOf(p.ID); last != nil {
			s.Invocation = last.Invocation
		}
	})
	return s.conduct(cmd, flags, work)
}

// history calls fn with the journal's state and the plan's part of it, which are empty
// where Ralph has never run.
func (s *session) history(fn func(*journal.State, *journal.Plan)) {
	with := func(state *journal.State) {
		fn(state, state.Plan(state.Instance(journal.Listing(s.Plan, s.Flow.Profile().Name))))
	}
	if s.Journal == nil {
		with(&journal.State{})
		return
	}
	s.Journal.View(with)
}
