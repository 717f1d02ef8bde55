package cli

import (
	"fmt"
	"io"

	"ralph/internal/command/tracker/beads"
	"ralph/internal/view"
)

// closeBeads closes in Beads the issues whose tasks land, if the plan came from
// there, until the returned function is called.
func (s *session) closeBeads(warnings io.Writer) (stop func()) {
	closer := beads.NewCloser(beads.Client{Root: s.root}, s.dir(), s.Plan, func(err error) {
		fmt.Fprintln(warnings, "ralph: warning:", view.Line(err.Error()))
	})
	if closer == nil {
		return func() {}
	}
	s.Journal.Subscribe(closer.Observe)
	return closer.Close
}
