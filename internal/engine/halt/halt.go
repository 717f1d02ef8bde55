// Package halt holds the errors that end a run for a reason of their own, where
// any other error ends it as a failure.
package halt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/journal"
)

type halt struct {
	reason  journal.Reason
	message string
}

func (h *halt) Error() string { return h.message }

// For returns an error that ends the run for a reason. Its text is for the user.
func For(reason journal.Reason, format string, args ...any) error {
	return &halt{reason: reason, message: fmt.Sprintf(format, args...)}
}

// ErrInterrupted ends a run that the user has stopped.
var ErrInterrupted = For(
	journal.ReasonInterrupted, "Interrupted. The work so far is saved; the same command goes on from here.",
)

// ReasonOf returns the reason for which err ends a run. Of several errors, any
// that is no halt makes it a failure.
func ReasonOf(err error) journal.Reason {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && slices.ContainsFunc(joined.Unwrap(), IsFailure) {
		return journal.ReasonError
	}
	if h, ok := errors.AsType[*halt](err); ok {
		return h.reason
	}
	if errors.Is(err, context.Canceled) {
		return journal.ReasonInterrupted
	}
	return journal.ReasonError
}

// IsFailure reports whether err is an error, and no halt.
func IsFailure(err error) bool { return err != nil && ReasonOf(err) == journal.ReasonError }
