// Package scripttest holds what the tests that run Ralph as a program share.
package scripttest

import (
	"errors"
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// exitError is the error of a program that ran and failed.
type exitError interface {
	error
	ExitCode() int
}

// Exits is the script command that runs a program which must end with the given
// code: exits 2 ralph run.
func Exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[exitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// Eventually waits for something that another process brings about, and reports
// whether it came to hold within a minute.
func Eventually(holds func() bool) bool {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
