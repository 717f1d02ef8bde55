package cli

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"ralph/internal/journal"
	"ralph/internal/view"
	"ralph/internal/view/report"
	"ralph/internal/view/text"
	"ralph/internal/view/tui"
)

// outputFlags choose how a run is shown.
type outputFlags struct {
	plain, json, verbose bool
	// ownEnding leaves out the closing report, for a command that has its own.
	ownEnding bool
}

func (f *outputFlags) addTo(set *pflag.FlagSet) {
	set.BoolVar(&f.plain, "plain", false, "print plain lines, even on a terminal")
	set.BoolVar(&f.json, "json", false, "print the run's events as JSON Lines")
	set.BoolVarP(&f.verbose, "verbose", "v", false, "show tool calls and output uncut")
}

// takesScreen reports whether a run is shown on the whole terminal.
func (f outputFlags) takesScreen(cmd *cobra.Command) bool {
	return !f.plain && isTerminal(cmd.InOrStdin()) && isTerminal(cmd.OutOrStdout()) && inForeground()
}

// printer returns what prints another process's run to w as plain lines.
func (f outputFlags) printer(w io.Writer) *text.Printer { return text.New(w, linesFor(w, f.verbose)) }

// output shows a run.
type output struct {
	// summary takes the closing report, and stderr what else must be said
	// while the run goes on.
	summary, stderr io.Writer
	// screen is nil unless the run has the whole terminal.
	screen *tui.Screen
}

// openOutput subscribes to the session's journal. The user may ask to stop
// through it, which calls stop.
func openOutput(cmd *cobra.Command, flags outputFlags, s *session, stop func() bool) *output {
	stdin, stdout := cmd.InOrStdin(), cmd.OutOrStdout()
	o := &output{summary: stdout, stderr: cmd.ErrOrStderr()}
	lines := linesFor(stdout, flags.verbose)
	lines.Landmarks = s.Flow.Landmarks
	switch {
	case flags.json:
		o.summary = o.stderr
		events := json.NewEncoder(stdout)
		// A run goes on when nobody reads.
		s.Journal.Subscribe(func(e journal.Event, _ *journal.State) { _ = events.Encode(e) })
	case flags.takesScreen(cmd):
		o.screen = tui.New(s.Journal.Dir, s.Journal, tui.Options{
			Options: lines, In: stdin, Out: stdout, Stop: func() { stop() }, Send: s.sender(cmd.Root()),
		})
		s.Journal.Subscribe(o.screen.Event)
		if isTerminal(o.stderr) {
			o.stderr = o.screen
		}
	default:
		s.Journal.Subscribe(text.New(stdout, lines).Event)
	}
	return o
}

// close ends the live view.
func (o *output) close() {
	if o.screen != nil {
		o.screen.Close()
	}
}

// summarize prints the short report that closes a run.
func (o *output) summarize(cmd *cobra.Command, s *session) {
	at := s.place(cmd, s.Config.Plan)
	var summary report.Report
	s.Journal.View(func(state *journal.State) {
		standing := view.Stand(s.Journal.Dir, state, state.Plan(state.LastRun().Plan), at)
		standing.Wording = s.Plan
		summary = report.Build(standing, time.Now())
	})
	_ = summary.Short(o.summary, terminalOf(o.summary)) // the exit code is the run's, whether or not anyone reads
}

// linesFor returns how a run's lines are printed to w.
func linesFor(w io.Writer, verbose bool) text.Options {
	t := terminalOf(w)
	return text.Options{Verbose: verbose, Color: bool(t.Palette), Width: t.Width}
}

// terminalOf describes what w leads to. Only a terminal has a width.
func terminalOf(w io.Writer) view.Terminal {
	t := view.Terminal{Palette: view.Palette(colored(w))}
	if f, ok := w.(*os.File); ok {
		t.Width, _, _ = term.GetSize(int(f.Fd()))
	}
	return t
}

// writeWrapped writes text that was laid out without regard to width.
func writeWrapped(w io.Writer, text string) error {
	_, err := io.WriteString(w, terminalOf(w).Wrap(text))
	return err
}

// isTerminal reports whether a stream is a terminal that understands escapes.
func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// colored reports whether w is a terminal whose user accepts colour.
func colored(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// indented returns rows as a table that stands in from the margin.
func indented(paint view.Palette, rows [][]string) string {
	heading := make([]string, len(rows[0])) // Table wants one
	return "  " + strings.Join(paint.Table(append([][]string{heading}, rows...))[1:], "\n  ") + "\n"
}
