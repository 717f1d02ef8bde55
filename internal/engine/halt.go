package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/journal"
)

// haltError is an error that ends a run for a reason of its own, where any other
// error ends it as a failure.
type haltError struct {
	Reason  journal.Reason
	Message string
}

func (h *haltError) Error() string { return h.Message }

func halt(reason journal.Reason, format string, args ...any) error {
	return &haltError{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

var errInterrupted = halt(journal.ReasonInterrupted, "Interrupted. The work so far is saved; the same command goes on from here.")

// interrupted returns errInterrupted once no further step may start.
func (e *Engine) interrupted() error {
	select {
	case <-e.stopping:
		return errInterrupted
	default:
		return nil
	}
}

// reasonOf returns the reason for which err ends a run. Of several errors, any
// that is no halt makes it a failure.
func reasonOf(err error) journal.Reason {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		if slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return reasonOf(err) == journal.ReasonError }) {
			return journal.ReasonError
		}
	}
	if h, ok := errors.AsType[*haltError](err); ok {
		return h.Reason
	}
	if errors.Is(err, context.Canceled) {
		return journal.ReasonInterrupted
	}
	return journal.ReasonError
}

// ending returns the event for a run that cause has ended; nil means that the
// work asked for is done.
func (e *Engine) ending(cause error) journal.RunEnded {
	if cause == nil {
		ended := journal.RunEnded{Reason: journal.ReasonComplete}
		e.Journal.View(func(s *journal.State) { ended.Partly = s.Plan(e.planID).Unfinished() > 0 })
		if ended.Partly && e.Only == "" {
			ended.Rest = e.Rest
		}
		return ended
	}
	reason := reasonOf(cause)
	if reason == journal.ReasonInterrupted {
		cause = errInterrupted
	}
	return journal.RunEnded{Reason: reason, Message: e.mask.Mask(cause.Error())}
}
