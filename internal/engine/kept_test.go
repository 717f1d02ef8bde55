package engine

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"ralph/internal/journal"
)

// The sample was left by a version 1 run that was killed while it landed task A.
func TestFilesOfVersion1AreRead(t *testing.T) {
	const sample journal.Dir = "../journal/testdata/v1"
	var k kept
	var l landing
	for name, into := range map[string]any{keptFile: &k, landingFile: &l} {
		data, err := os.ReadFile(sample.Path(name))
		if err != nil {
			t.Fatal(err)
		}
		strict := json.NewDecoder(bytes.NewReader(data))
		strict.DisallowUnknownFields()
		if err := strict.Decode(into); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	p, err := k.plan(t.TempDir())
	if err != nil || len(p.Tasks) != 3 || p.Branch != "more" {
		t.Fatalf("kept plan: %+v, %v", p, err)
	}
	marked, err := p.Mark(l.Task)
	if err != nil || l.Plan != "p2" || !slices.Contains(l.Committed, k.Path) || !bytes.Equal(l.After[k.Path], marked.Files[k.Path]) {
		t.Errorf("landing: %+v, %v", l, err)
	}
}
