package halt

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"ralph/internal/journal"
)

func TestReasonOf(t *testing.T) {
	budget := For(journal.ReasonBudget, "spent")
	for _, c := range []struct {
		err  error
		want journal.Reason
	}{
		{fmt.Errorf("run the step: %w", budget), journal.ReasonBudget},
		{errors.Join(budget, ErrInterrupted), journal.ReasonBudget},
		{errors.Join(budget, errors.New("disk full")), journal.ReasonError},
		{context.Canceled, journal.ReasonInterrupted},
	} {
		if got := ReasonOf(c.err); got != c.want {
			t.Errorf("%q ends a run as %s, want %s", c.err, got, c.want)
		}
	}
}
