package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ralph/internal/command/claudecode"
	"ralph/internal/config"
	"ralph/internal/file/atomicfile"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/project"
	"ralph/internal/view"
)

func initCommand() *cobra.Command {
	var claude bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a ralph.toml for this repository",
		Long: `Look for agents, checks and a plan, and write a short, commented ralph.toml at
the repository's root. It asks nothing, and never overwrites one that is there.`,
		Example: `  ralph init
  ralph init --claude`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := findRepository(cmd.Context())
			if err != nil {
				return err
			}
			if claude {
				c, err := config.Load(p.root)
				if err != nil {
					return err
				}
				if err := installClaude(cmd.OutOrStdout(), p.root, c.Limits.Step); err != nil {
					return err
				}
			}
			return p.writeStarter(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&claude, "claude", false, "also add /ralph-validate, /ralph-agent and /ralph-loop to Claude Code")
	return cmd
}

// writeStarter writes a first ralph.toml unless there is one, and says what is in it.
func (p site) writeStarter(w io.Writer) error {
	file := filepath.Join(p.root, config.FileName)
	if _, err := os.Lstat(file); err == nil {
		_, err = fmt.Fprintf(w, "%s exists already, and is left as it is. 'ralph doctor' checks it.\n", config.FileName)
		return err
	}
	c, err := config.Load(p.root)
	if err != nil {
		return err
	}
	var starter config.Starter
	found, planErr := p.openPlan(c.Plan, "")
	rows := [][]string{
		{"Plan", starterPlan(&starter, found, planErr)},
		{"Agent", starterAgent(&starter, c.Agent, project.InstalledAgents(&c, p.root))},
		{"Checks", starterChecks(&starter, p.root, c, found)},
	}
	if err := atomicfile.Write(file, starter.File(), 0o644); err != nil {
		return err
	}
	paint := view.Palette(colored(w))
	next := [][]string{
		{paint.Accent("ralph doctor"), "see that nothing would stop a run"},
		{paint.Accent("ralph run"), "work through the plan"},
	}
	if errors.Is(planErr, planfile.ErrNone) || planErr == nil && !found.Unfinished() {
		next = append([][]string{{paint.Accent(`ralph plan "a goal"`), "have an agent draft a plan"}}, next...)
	}
	said := fmt.Sprintf("Wrote %s.\n\n%s\nNext:\n%s", config.FileName, indented(paint, rows), indented(paint, next))
	return writeWrapped(w, said)
}

func starterPlan(s *config.Starter, found *plan.Plan, err error) (said string) {
	switch {
	case errors.Is(err, planfile.ErrNone):
		return "none yet"
	case err != nil:
		return view.Line(err.Error())
	}
	s.Plan = found.Path
	return view.Line(found.Path) + ", " + view.Count(len(found.Tasks), "task")
}

func starterAgent(s *config.Starter, preferred string, installed []string) (said string) {
	if preferred == "" && len(installed) == 0 {
		return "none is installed; 'ralph doctor' says how to get one"
	}
	s.Agent = cmp.Or(append([]string{preferred}, installed...)...)
	if others := slices.DeleteFunc(installed, func(name string) bool { return name == s.Agent }); len(others) > 0 {
		return view.Line(s.Agent + " (also installed: " + strings.Join(others, ", ") + ")")
	}
	return view.Line(s.Agent)
}

// starterChecks writes down only the checks that were detected. The others have
// a home already, which a copy would overrule.
func starterChecks(s *config.Starter, root string, c config.Config, found *plan.Plan) (said string) {
	checks := project.Checks(root, c, found)
	var labels []string
	for _, each := range checks {
		labels = append(labels, view.Line(each.Label()))
	}
	switch said = strings.Join(labels, ", "); {
	case len(checks) == 0:
		return "none found, so work would land unverified; name some in " + config.FileName
	case c.Checks != nil:
		return said + " (from your own settings)"
	case found != nil && len(found.Checks) > 0:
		return said + " (from the plan)"
	}
	s.Checks = checks
	return said
}

// installClaude adds Ralph's commands and Stop hook to Claude Code's settings
// for the project, and says what it did.
func installClaude(w io.Writer, root string, stepLimit time.Duration) error {
	written, kept, err := claudecode.Install(root, stepLimit)
	if err != nil {
		return err
	}
	for _, file := range written {
		fmt.Fprintf(w, "Wrote %s.\n", file)
	}
	for _, file := range kept {
		fmt.Fprintf(w, "%s is your own, and is left as it is; move it away to get Ralph's.\n", file)
	}
	_, err = fmt.Fprint(w, "Claude Code has /ralph-validate, /ralph-agent and /ralph-loop from its next start.\n\n")
	return err
}
