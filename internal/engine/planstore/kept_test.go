package planstore

import (
	"bytes"
	"slices"
	"testing"

	"ralph/internal/journal"
)

// The sample was left by a version 1 run that was killed while it landed task A.
func TestFilesOfVersion1AreRead(t *testing.T) {
	const sample journal.Dir = "../../journal/testdata/v1"
	kept, err := LoadKept(sample)
	if err != nil || kept.Progress == "" || len(kept.Own) == 0 || len(kept.Watch) == 0 {
		t.Fatalf("kept: %+v, %v", kept, err)
	}
	p, err := kept.Plan(t.TempDir())
	if err != nil || len(p.Tasks) != 3 || p.Branch != "more" {
		t.Fatalf("kept plan: %+v, %v", p, err)
	}
	change, err := LoadChange(sample)
	if err != nil {
		t.Fatal(err)
	}
	marked, err := p.Mark(change.Task)
	if err != nil || change.Plan != "p2" || !slices.Contains(change.Committed, kept.Path) {
		t.Fatalf("landing: %+v, %v", change, err)
	}
	if !bytes.Equal(change.After[kept.Path], marked.Files[kept.Path]) ||
		!bytes.Equal(change.Before[kept.Path], p.Files[kept.Path]) {
		t.Errorf("the landing does not take the plan from open to marked: %+v", change)
	}
}
