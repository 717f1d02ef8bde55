package load

import (
	"context"
	"fmt"
	"os"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/view"
)

// Diff returns the patch of a task's work as an attempt left it. It is empty if
// there is no work, or if that has been cleaned away.
func (l Loader) Diff(ctx context.Context, s view.Standing, t *journal.Task, a view.Attempt) (string, error) {
	landing := view.LandingOf(t, a)
	var commit string
	if landing != nil {
		commit = s.Commit(*landing)
	}
	// The kept patch leaves out the done mark and the progress entry, but knows
	// nothing of what the user has amended.
	amended := commit != "" && commit != landing.Commit
	if patch, kept := keptPatch(s.Dir, revisions(a, landing)); kept && !amended {
		return patch, nil
	}
	if commit == "" {
		return "", nil
	}
	patch, err := l.Repo.Patch(ctx, commit)
	if err != nil {
		return "", fmt.Errorf("read the commit of %s: %w", t.ID, err)
	}
	return patch, nil
}

// revisions returns the steps that may have left an attempt's work, the last first.
func revisions(a view.Attempt, landing *journal.Landing) (ids []int) {
	if landing != nil && landing.Refitted != nil {
		return []int{landing.Refitted.Revision}
	}
	for _, st := range slices.Backward(a.Steps()) {
		ids = append(ids, st.ID, st.Before.Revision)
	}
	return ids
}

// keptPatch reads the work after the first of some steps that changed it.
func keptPatch(dir journal.Dir, steps []int) (patch string, kept bool) {
	for _, id := range steps {
		if data, err := os.ReadFile(dir.StepFile(id, journal.DiffFile)); err == nil {
			return string(data), true
		}
	}
	return "", false
}
