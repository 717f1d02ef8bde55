package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"ralph/internal/command/clean"
	"ralph/internal/command/demo"
	"ralph/internal/control"
	"ralph/internal/flow/classic"
	"ralph/internal/journal"
	"ralph/internal/proc"
	"ralph/internal/project"
	"ralph/internal/view"
)

// demoPace is how long the demo's agent dwells on a line when someone is watching.
const demoPace = 1200 * time.Millisecond

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See Ralph work, with no account, key or network",
		Long: `Take a small plan to the end in a temporary repository, and see a false claim
caught. The agent is a script; the checks, the proof and the commits are real.
It needs only git and sh, and neither reads nor changes your settings.`,
		Example: `  ralph demo`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDemo(cmd) },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "agent", Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Act(cmd.InOrStdin(), cmd.OutOrStdout()) },
	})
	return cmd
}

func runDemo(cmd *cobra.Command) (err error) {
	ctx, w := cmd.Context(), cmd.OutOrStdout()
	var pace time.Duration
	if isTerminal(w) {
		pace = demoPace
	}
	// The run has its own brake. Around it, no signal may skip the tidying up.
	_, idle := control.NewBrake(ctx)
	defer idle.Abort()
	defer idle.Listen(io.Discard)()
	_, err = proc.LookPath("ralph") // before the demo has its own PATH
	installed := err == nil
	stage, err := demo.Enter(ctx, pace)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeWorktrees(ctx, stage), stage.Close()) }()
	page := &view.Page{Terminal: terminalOf(w)}
	demo.Open(page)
	if err := page.Flush(w); err != nil {
		return err
	}
	time.Sleep(3 * pace) // the live view is about to cover it

	h, err := takeHold(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	flags := newRunFlags()
	flags.cmd, flags.flows = cmd, project.Flows{unannounced{}}
	s, err := h.load(flags, nil)
	if err != nil {
		return err
	}
	if s.Choices, err = s.Staffed(); err != nil {
		return err
	}
	if err := s.work(cmd, outputFlags{ownEnding: true}); err != nil {
		fmt.Fprintf(w, "\nThe demo stopped early; 'ralph demo' starts afresh. What it did is in %s\n", view.Line(s.root))
		return err
	}
	page = &view.Page{Terminal: terminalOf(w)}
	s.Journal.View(func(state *journal.State) {
		standing := view.Stand(s.Journal.Dir, state, state.Plan(state.LastRun().Plan), s.At)
		standing.Wording = s.Plan
		err = demo.Tell(page, standing)
	})
	demo.Close(page, s.root, installed)
	return errors.Join(err, page.Flush(w))
}

// unannounced is the classic flow without the banners that old scripts look for.
type unannounced struct{ classic.Flow }

func (unannounced) Landmarks(journal.Event, *journal.State) []string { return nil }

// removeWorktrees leaves the demo's logs and saved attempts to be looked at.
func removeWorktrees(ctx context.Context, stage *demo.Stage) error {
	sweep, err := clean.Find(ctx, stage.Repo, &journal.State{})
	if err != nil {
		return err
	}
	return sweep.Remove(ctx)
}
