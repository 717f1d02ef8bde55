package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ralph/internal/journal"
	"ralph/internal/view"
	"ralph/internal/view/text"
)

type logsFlags struct {
	plan                          string
	follow, raw, prompts, verbose bool
}

func logsCommand() *cobra.Command {
	var flags logsFlags
	cmd := &cobra.Command{
		Use:   "logs [ID]",
		Short: "Show what happened in the last run, or to one task",
		Long:  "Show the last run as plain lines, or with an ID one task over all its runs.",
		Example: `  ralph logs -f
  ralph logs US-003
  ralph logs US-003 --prompts`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return logs(cmd, flags, args) },
	}
	addPlanFlag(cmd, &flags.plan)
	cmd.Flags().BoolVarP(&flags.follow, "follow", "f", false, "go on until the live run ends")
	cmd.Flags().BoolVar(&flags.raw, "raw", false, "show each step's output as the agent or check wrote it")
	cmd.Flags().BoolVar(&flags.prompts, "prompts", false, "show the prompts that agents were given")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "show tool calls and output uncut")
	cmd.MarkFlagsMutuallyExclusive("raw", "prompts")
	return cmd
}

func logs(cmd *cobra.Command, flags logsFlags, args []string) error {
	s, run, err := readLastRun(cmd, flags.plan)
	if err != nil {
		return err
	}
	want := func(e journal.Event, state *journal.State) bool {
		current := state.LastRun()
		return e.Plan == run.Plan && current != nil && !current.Started.Before(run.Started)
	}
	if len(args) > 0 {
		t, err := s.Task(args[0])
		if err != nil {
			return err
		}
		if len(t.Rounds) == 0 && (!flags.follow || !s.Held) {
			_, err = fmt.Fprintf(cmd.ErrOrStderr(), "Nothing has been run for %s yet.\n", view.Line(t.ID))
			return err
		}
		want = text.OfTask(run.Plan, t.Key)
	}
	out := cmd.OutOrStdout()
	var poll func() error
	if flags.raw || flags.prompts {
		poll = copyFiles(s.dir(), want, flags.prompts, out)
	} else {
		options := linesFor(out, flags.verbose)
		options.OneTask = len(args) > 0
		printer := text.New(out, options)
		poll = text.NewReplay(s.dir(), want, withEnding(out, printer)).Poll
	}
	if !flags.follow {
		return poll()
	}
	return whileLive(s.dir(), poll)
}

// copyFiles returns a function that writes what is new in the output, or the
// prompts, of the wanted steps.
func copyFiles(dir journal.Dir, want text.Filter, prompts bool, out io.Writer) func() error {
	files := &text.Files{Dir: dir, Name: journal.OutputFile, W: out, Clean: isTerminal(out)}
	if prompts {
		files.Name = journal.PromptFile
	}
	replay := text.NewReplay(dir, want, files.Event)
	return func() error {
		if err := replay.Poll(); err != nil {
			return err
		}
		return files.Flush()
	}
}

// withEnding prints events, and a line where the live output had its summary.
func withEnding(out io.Writer, p *text.Printer) func(journal.Event, *journal.State) {
	return func(e journal.Event, s *journal.State) {
		p.Event(e, s)
		if ended, ok := e.Data.(journal.RunEnded); ok {
			ending := strings.TrimSpace("Run " + view.Ending(ended.Reason) + ". " + view.Phrase(ended.Message))
			fmt.Fprintln(out, "\n"+terminalOf(out).Wrap(ending))
		}
	}
}

const followInterval = 200 * time.Millisecond

// whileLive polls for as long as a run holds the journal, and once after that.
func whileLive(dir journal.Dir, poll func() error) error {
	for {
		_, live := journal.Holder(dir)
		if err := poll(); err != nil || !live {
			return err
		}
		time.Sleep(followInterval)
	}
}
