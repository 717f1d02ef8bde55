package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ralph/internal/journal"
)

// heldFlags returns those flags of the plan's last call by hand that set lacks.
func (s *session) heldFlags(set *pflag.FlagSet) (held []string) {
	if s.Journal == nil {
		return nil
	}
	s.Journal.View(func(state *journal.State) {
		id := state.Instance(journal.Listing(s.Plan, ""))
		for _, run := range state.Runs {
			if run.Plan == id && run.ByHand {
				held = slices.Clone(run.Held)
			}
		}
	})
	return slices.DeleteFunc(held, func(arg string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		return set.Changed(name)
	})
}

// flagsToHold returns the flags that were given, as arguments, without those
// that concern only one call.
func flagsToHold(set *pflag.FlagSet) (held []string) {
	set.Visit(func(f *pflag.Flag) {
		if slices.Contains([]string{"action", "exec", "verbose", "plan", "spec", "task", "session"}, f.Name) || f.Value.Type() == "boolfunc" {
			return
		}
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			held = append(held, "--"+f.Name+"="+value)
		}
	})
	return held
}
