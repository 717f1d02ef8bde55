package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/draft"
	"ralph/internal/engine"
	"ralph/internal/plan/planfile"
	"ralph/internal/textfile"
	"ralph/internal/view"
)

type planFlags struct {
	plan, agent, model string
	deps               bool
}

func planCommand() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:   "plan [GOAL | FILE]",
		Short: "Have an agent draft a plan",
		Long: `Have an agent read the repository and draft a prd.json of small stories, with
criteria and dependencies, from a sentence or a file of notes ("-" is stdin).
Ralph validates the draft, sends errors back, and shows the order of work.

The agent works in a scratch copy of your files, so only the plan changes.
An unfinished plan is never overwritten.`,
		Example: `  ralph plan "let people export their notes as CSV"
  ralph plan NOTES.md --agent codex
  ralph plan --deps`,
		RunE: func(cmd *cobra.Command, args []string) error { return draftPlan(cmd, flags, args) },
	}
	set := cmd.Flags()
	set.BoolVar(&flags.deps, "deps", false, "add dependencies to the existing plan, so that -j can help")
	set.StringVar(&flags.plan, "plan", "", "the plan's JSON file (default: the one in use, else prd.json)")
	set.StringVar(&flags.agent, "agent", "", "the agent that drafts (default: configured, else the first installed)")
	set.StringVar(&flags.model, "model", "", "its model, or a tier: opus, sonnet, haiku")
	set.SetNormalizeFunc(toolIsAgent)
	return cmd
}

func draftPlan(cmd *cobra.Command, flags planFlags, args []string) error {
	ctx, abort := context.WithCancel(cmd.Context())
	defer abort()
	s, err := openSession(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	c, err := config.Load(s.root)
	if err != nil {
		return err
	}
	s.Config, s.PlanPath = &c, cmp.Or(s.relative(flags.plan), c.Plan)
	var brief draft.Brief
	if flags.deps {
		brief, err = s.depsBrief(args)
	} else {
		brief, err = s.goalBrief(cmd.InOrStdin(), args)
	}
	if err != nil {
		return err
	}
	out := &draftView{w: cmd.OutOrStdout(), Palette: view.Palette(colored(cmd.OutOrStdout()))}
	d, err := s.drafter(ctx, flags, out)
	if err != nil {
		return err
	}
	defer OnSignals(io.Discard, abort, abort)()
	drafted, err := d.Write(ctx, brief)
	if err != nil && ctx.Err() != nil {
		return &exitError{code: exitInterrupted}
	}
	if err != nil {
		return &exitError{exitWorkLeft, err}
	}
	usual, err := s.openPlan(c.Plan, "")
	out.saved(drafted, err == nil && usual.Path == drafted.Path)
	return nil
}

// drafter settles the agent, and takes the checkout's journal.
func (s *session) drafter(ctx context.Context, flags planFlags, out *draftView) (d draft.Drafter, err error) {
	c := s.Config
	c.Model, c.Reviewer = cmp.Or(flags.model, c.Model), ""
	c.Agent = cmp.Or(append([]string{flags.agent, c.Agent}, installedAgents(c, s.root)...)...)
	if _, err := chooseAgent(c, "", nil); err != nil {
		return d, err
	}
	notes, err := vetAgents(c, s.root)
	if err != nil {
		return d, err
	}
	d = draft.Drafter{Repo: s.repo, Config: c, Observer: out}
	if d.Prompts, err = s.prompts(); err != nil {
		return d, err
	}
	for _, note := range notes {
		out.line(out.Dim("·"), view.Line(note))
	}
	return d, s.begin(ctx)
}

// depsBrief asks for the dependencies of the plan in use.
func (s *session) depsBrief(args []string) (b draft.Brief, err error) {
	if len(args) > 0 {
		return b, errors.New("--deps takes no goal; a plan is named with --plan")
	}
	if b.Existing, err = s.openPlan(s.PlanPath, ""); err != nil {
		return b, err
	}
	b.Path = b.Existing.Path
	if !unfinished(b.Existing) {
		return b, fmt.Errorf("%s has no open task, so there is nothing to put in order", b.Path)
	}
	if _, err := b.Existing.SetDependencies(nil); err != nil {
		return b, err
	}
	return b, runnable(b.Existing)
}

// goalBrief asks for a new plan, in a place where it overwrites nothing unfinished.
func (s *session) goalBrief(stdin io.Reader, args []string) (b draft.Brief, err error) {
	if b.Goal, b.NotesFile, err = readGoal(stdin, args); err != nil {
		return b, err
	}
	if b.Path = s.PlanPath; b.Path == "" {
		b.Path, err = planfile.Find(s.root, s.cwd)
		if err != nil && !errors.Is(err, planfile.ErrNone) {
			return b, err
		}
	}
	if filepath.IsAbs(b.Path) {
		b.Path = s.relative(b.Path)
	}
	if !strings.EqualFold(path.Ext(b.Path), ".json") {
		if s.PlanPath != s.Config.Plan {
			return b, fmt.Errorf("a drafted plan is JSON, and %s is not; give --plan a name that ends in .json", b.Path)
		}
		b.Path = "prd.json"
	}
	const cure = "finish it with 'ralph run', move it away, or name another file with --plan"
	switch old, err := s.openPlan(b.Path, ""); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return b, fmt.Errorf("%w\n%s may hold unfinished work, so it is not overwritten; move it away, or name another file with --plan", err, b.Path)
	case unfinished(old):
		return b, fmt.Errorf("%s is unfinished, so it is not overwritten; %s", b.Path, cure)
	}
	b.Checks = engine.Checks(s.root, *s.Config, nil)
	return b, nil
}

// readGoal returns the goal that the arguments give, in their own words or in a file.
func readGoal(stdin io.Reader, args []string) (goal, file string, err error) {
	const maxNotes = 1 << 20
	goal = strings.Join(args, " ")
	_, absent := os.Stat(goal)
	if named := absent == nil || !strings.Contains(goal, " ") && len(path.Ext(goal)) > 1; named && len(args) == 1 {
		f, err := os.Open(goal)
		if err != nil {
			return "", "", fmt.Errorf("read notes: %w; name a file that exists, or give the goal as a sentence", err)
		}
		defer f.Close()
		stdin, file = f, goal
	}
	if file != "" || goal == "-" {
		data, err := io.ReadAll(io.LimitReader(stdin, maxNotes+1))
		if err != nil {
			return "", "", fmt.Errorf("read notes: %w; name a file, or give the goal as a sentence", err)
		}
		if len(data) > maxNotes {
			return "", "", errors.New("the notes are larger than 1 MB; shorten them, or split the goal into several plans")
		}
		goal = textfile.Text(data)
	}
	if goal = strings.TrimSpace(goal); goal == "" {
		return "", "", errors.New(`there is no goal; say what you want: ralph plan "a sentence", or ralph plan NOTES.md`)
	}
	return goal, file, nil
}
