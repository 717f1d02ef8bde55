// Package cli is Ralph's command line: commands, flags and exit codes. It wires
// the other packages together and decides nothing about the work itself.
package cli

import (
	"errors"
	"fmt"
	"os"

	"ralph/internal/view"
)

// The exit codes, which scripts rely on.
const (
	exitDone        = 0
	exitWorkLeft    = 1
	exitCannotStart = 2
	exitInterrupted = 130
)

// exitError ends Ralph with a code of its own. Any other error means that a
// command could not start.
type exitError struct {
	code int
	// err is nil when all has been said.
	err error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

// Main runs the command line, and returns the exit code.
func Main() int { return Extension{}.Main() }

// Main runs the extended command line, and returns the exit code.
func (x Extension) Main() int {
	err := x.extend(rootCommand(x.Remote)).Execute()
	if err == nil {
		return exitDone
	}
	if message := view.Clean(err.Error()); message != "" {
		fmt.Fprintln(os.Stderr, terminalOf(os.Stderr).Wrap("ralph: "+message))
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	return exitCannotStart
}
