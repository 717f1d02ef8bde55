package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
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
const demoPace = 350 * time.Millisecond

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See Ralph work, with no account, key or network",
		Long: `Take a small plan to the end in a temporary repository. The agent is a script;
the engine, the check and the commits are real. It needs only git, and neither
reads nor changes your settings.`,
		Example: `  ralph demo`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDemo(cmd) },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "agent", Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Act(cmd.OutOrStdout()) },
	}, &cobra.Command{
		Use: "check", Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if faults := demo.Check(os.DirFS(".")); faults != nil {
				fmt.Fprintln(cmd.OutOrStdout(), faults)
				return &exitError{code: exitWorkLeft}
			}
			return nil
		},
	})
	return cmd
}

const demoOpening = `%s: a book of three haiku, in a temporary repository.
The agent is a script, not a model. The engine, check and commits are real.
Watch %s claim what is not true, and %s meet its reviewer.

`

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
	paint := view.Palette(colored(w))
	fmt.Fprintf(w, demoOpening, paint.Bold("Ralph's demo"), paint.Accent("moon"), paint.Accent("dawn"))

	s, err := openSession(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	flags := newRunFlags()
	flags.cmd, flags.flows = cmd, project.Flows{unannounced{}}
	if err := s.load(flags, nil); err != nil {
		return err
	}
	if err := s.staff(); err != nil {
		return err
	}
	if err := s.work(cmd, outputFlags{plain: true, ownEnding: true}); err != nil { // plain lines stay on the screen
		fmt.Fprintf(w, "\nThe demo stopped early; 'ralph demo' starts afresh. What it did is in %s\n", view.Line(s.root))
		return err
	}
	if err := s.closeDemo(w, paint); err != nil || installed {
		return err
	}
	_, err = fmt.Fprintf(w, "\nralph is not on your PATH yet. In its source folder: %s\n", paint.Accent("go install ./cmd/ralph"))
	return err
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

// closeDemo shows what landed, what was caught on the way, and where to go from here.
func (s *session) closeDemo(w io.Writer, paint view.Palette) error {
	book, err := os.ReadFile(demo.Book)
	if err != nil {
		return err
	}
	var out strings.Builder
	out.WriteString("\n")
	for line := range strings.Lines(string(book)) {
		out.WriteString(strings.TrimRight("    "+strings.TrimSpace(line), " ") + "\n")
	}
	var story [][]string
	s.Journal.View(func(state *journal.State) {
		for _, t := range state.Plan(state.LastRun().Plan).Tasks {
			story = append(story, []string{t.ID, paint.Dim(view.Commit(t.Landing.Commit)), storyOf(t)})
		}
	})
	command := func(line, what string) []string { return []string{paint.Accent(view.Pad(line, 19)), what} }
	fmt.Fprintf(&out, "\n%s The poems were written side by side; the book waited for them.\n%s", paint.Bold("What happened."), indented(paint, story))
	fmt.Fprintf(&out, "\n%s in %s\n%s", paint.Bold("Look around"), view.Line(proc.Quote([]string{s.root})), indented(paint, [][]string{
		command("git log --stat", "one commit for each task, and no failed attempt"),
		command("ralph logs moon", "the false claim, and the check that caught it"),
		command("ralph web", "the whole run in your browser"),
	}))
	fmt.Fprintf(&out, "\n%s in a repository of your own\n%s", paint.Bold("Try it"), indented(paint, [][]string{
		command("ralph init", "find your agent and your checks"),
		command(`ralph plan "a goal"`, "have the agent draft a plan"),
		command("ralph run", "work through it"),
	}))
	return writeWrapped(w, out.String())
}

// storyOf says from the journal how a task came to land.
func storyOf(t *journal.Task) string {
	for _, round := range t.Rounds {
		switch {
		case round.Rejection == nil:
		case round.Rejection.Cause == journal.CauseCheck:
			return "a false claim: the check caught it, and the retry repaired it"
		default:
			return "passed the check, but the reviewer sent it back once"
		}
	}
	return "checked, reviewed and landed at the first attempt"
}
