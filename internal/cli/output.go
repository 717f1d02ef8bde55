package cli

import (
	"encoding/json"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"ralph/internal/journal"
	"ralph/internal/view/report"
	"ralph/internal/view/text"
)

// outputFlags choose how a run is shown.
type outputFlags struct{ plain, json, verbose bool }

func (f *outputFlags) addTo(set *pflag.FlagSet) {
	set.BoolVar(&f.plain, "plain", false, "print plain lines, even on a terminal")
	set.BoolVar(&f.json, "json", false, "print the run's events as JSON Lines")
	set.BoolVarP(&f.verbose, "verbose", "v", false, "show tool calls and output uncut")
}

// output shows a run.
type output struct {
	outputFlags
	w io.Writer
}

// openOutput subscribes to the session's journal. The user may ask to stop
// through it, which calls stop.
func openOutput(cmd *cobra.Command, flags outputFlags, s *session, _ func() bool) *output {
	o := &output{outputFlags: flags, w: cmd.OutOrStdout()}
	if flags.json {
		events := json.NewEncoder(o.w)
		s.Journal.Subscribe(func(e journal.Event, _ *journal.State) { _ = events.Encode(e) }) // a run goes on when nobody reads
		return o
	}
	s.Journal.Subscribe(text.New(o.w, text.Options{Verbose: flags.verbose, Color: colored(o.w), Landmarks: s.Flow.Landmarks}).Event)
	return o
}

// close ends the live view.
func (o *output) close() error { return nil }

// summarize prints the short report that closes a run.
func (o *output) summarize(r report.Report) {
	if !o.json {
		_ = r.Short(o.w, colored(o.w)) // the exit code is the run's, whether or not anyone reads
	}
}

// colored reports whether w is a terminal whose user accepts colour.
func colored(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
