package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/file/textfile"
	"ralph/internal/flow/loop"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// needPlan lists the flags of run that mean nothing without a plan.
var needPlan = []string{"plan", "flow", "task", "jobs", "independent", "keep-going"}

func loopCommand() *cobra.Command {
	flags := newRunFlags()
	flags.groups = nil
	cmd := &cobra.Command{
		Use:   "loop PROMPT.md [N]",
		Short: "Run one prompt again and again, with no plan",
		Long: `Give the same prompt to a fresh agent, for at most N rounds (default 20). Each
round that passes the checks is committed on the current branch. The loop ends
when the agent claims that all is done, or when three rounds in a row commit
nothing. The file is read anew for every round.

Exit codes: 0 done, 1 stopped with work left, 2 could not start, 130 interrupted.`,
		Example: `  ralph loop PROMPT.md
  ralph loop PROMPT.md 50 --agent codex --check "make test"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the file that holds the prompt, as in 'ralph loop PROMPT.md'")
			}
			return cobra.MaximumNArgs(2)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runLoop(cmd, flags, args) },
	}
	flags.addTo(cmd)
	flags.addDetach(cmd)
	for _, name := range needPlan {
		flags.core.Lookup(name).Hidden = true
	}
	return cmd
}

func runLoop(cmd *cobra.Command, flags *runFlags, args []string) error {
	for _, name := range needPlan {
		if flags.core.Changed(name) {
			return fmt.Errorf("--%s is for a plan, and a loop has none; leave it out, or use 'ralph run'", name)
		}
	}
	if flags.dryRun {
		p, err := findRepository(cmd.Context())
		if err != nil {
			return err
		}
		s := newSession(p)
		if err := s.loadLoop(flags, args); err != nil {
			return err
		}
		return s.rehearse(cmd, flags.output)
	}
	if flags.detach {
		return detach(cmd, flags)
	}
	s, err := openSession(cmd.Context())
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.loadLoop(flags, args); err != nil {
		return err
	}
	if err := s.staff(); err != nil {
		return err
	}
	return s.work(cmd, flags.output)
}

// loadLoop is load for a prompt's file, which args name before the cap.
func (s *session) loadLoop(flags *runFlags, args []string) (err error) {
	if s.Request, err = flags.request(s.site, args[1:]); err != nil {
		return err
	}
	if s.Plan, err = s.openPrompt(s.relative(args[0])); err != nil {
		return err
	}
	s.Config.Jobs, s.AgentGiven, s.Branch = 1, flags.core.Changed("agent"), flags.branch
	return s.use(loop.Flow{})
}

// maxPrompt bounds a loop's prompt, far above what any model can take.
const maxPrompt = 4 << 20

// openPrompt reads the prompt at a path from the root, as a plan.
func (p site) openPrompt(path string) (*plan.Plan, error) {
	data, err := workspace.Folder(p.root).File(path)
	switch text := textfile.Text(data); {
	case err != nil:
		return nil, fmt.Errorf("read the prompt: %w", err)
	case data == nil:
		return nil, fmt.Errorf("read the prompt: there is no file %s; write in it what the agent is to do", path)
	case len(data) > maxPrompt:
		return nil, fmt.Errorf("read the prompt: %s is larger than 4 MB; keep the instructions in it, and name the other files there", path)
	case strings.TrimSpace(text) == "":
		return nil, fmt.Errorf("read the prompt: %s is empty; write in it what the agent is to do", path)
	default:
		return loop.Plan(path, text), nil
	}
}
