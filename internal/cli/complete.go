package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/lazy"
	"ralph/internal/view"
)

// addCompletions teaches the shell the values of every command's flags and
// arguments. They go by name, so a new command needs no line here.
func addCompletions(cmd *cobra.Command) {
	for flag, complete := range map[string]cobra.CompletionFunc{
		"agent": completeAgents, "reviewer": completeAgents, "fallback": completeAgents,
		"task": completeTasks, "flow": completeFlows,
		"model":  cobra.FixedCompletions([]string{"opus", "sonnet", "haiku"}, cobra.ShellCompDirectiveNoFileComp),
		"on-red": cobra.FixedCompletions([]string{config.StopOnRed, config.FixRed, config.IgnoreRed}, cobra.ShellCompDirectiveNoFileComp),
	} {
		if cmd.Flags().Lookup(flag) != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag, complete) // a command's own comes first
		}
	}
	switch _, operands, _ := strings.Cut(cmd.Use, " "); {
	case cmd.ValidArgsFunction != nil:
	case strings.HasPrefix(strings.TrimPrefix(operands, "["), "ID"):
		cmd.ValidArgsFunction = completeFirstID
	case operands == "" || operands == "[N]":
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

func completeFirstID(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeTasks(cmd, args, typed)
}

func completeTasks(cmd *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	planPath, _ := cmd.Flags().GetString("plan") // not every command has one
	if s, err := readStanding(cmd, planPath); err == nil {
		for _, t := range s.Plan.Tasks {
			// The shells' scripts evaluate what they are offered, and a plan is anyone's text.
			if plainWord().MatchString(t.ID) {
				title := strings.Join(plainWords().FindAllString(t.Title, -1), " ")
				ids = append(ids, cobra.CompletionWithDesc(t.ID, view.Clip(string(t.Phase())+", "+title, 60)))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

var (
	plainWords = lazy.Compile(`[\pL\pN._/+-]+`)
	plainWord  = lazy.Compile(`^[\pL\pN._/+-]+$`)
)

func completeAgents(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	p, _ := findProject(cmd.Context()) // whatever is wrong, the built-in agents remain
	c, _ := config.Load(p.root)
	names := slices.AppendSeq(agent.Names(), maps.Keys(c.Agents))
	slices.Sort(names)
	return slices.DeleteFunc(
		slices.Compact(names), func(name string) bool { return !plainWord().MatchString(name) },
	), cobra.ShellCompDirectiveNoFileComp
}

func completeFlows(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return allFlows().Names(), cobra.ShellCompDirectiveNoFileComp
}
