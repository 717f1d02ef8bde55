package fleet

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/plan"
)

// However heartbeats are missed, repeated or delayed, the views get each event
// once at most and in order, and the report completes the newest.
func TestRelayPassesEachEventOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		views, sent := &try{}, progress{Try: 2}
		r := relay{to: views}
		var beats []progress
		n := 0
		for _, burst := range rapid.SliceOfN(rapid.IntRange(1, 2*liveEvents), 1, 10).Draw(t, "bursts") {
			for range burst {
				n++
				sent.add(event{Step: n})
			}
			beats = append(beats, sent.brief())
			r.pass(rapid.SampledFrom(beats).Draw(t, "heard"))
			r.pass(progress{Try: 1, Skipped: n, Events: []event{{Step: -1}}})
		}
		r.pass(sent)
		var got []int
		for _, e := range views.progress.Events {
			got = append(got, e.Step)
		}
		if !slices.IsSorted(got) || len(slices.Compact(slices.Clone(got))) != len(got) || got[len(got)-1] != n {
			t.Fatalf("of %d events the views got %v", n, got)
		}
	})
}

func TestEditedUndoesEdits(t *testing.T) {
	files := rapid.MapOf(
		rapid.SampledFrom([]string{"a", "b", "c/d"}), rapid.SampledFrom([][]byte{{}, []byte("x"), []byte("y")}),
	)
	rapid.Check(t, func(t *rapid.T) {
		given, left := plan.Files(files.Draw(t, "given")), plan.Files(files.Draw(t, "left"))
		if got := edited(given, edits(given, left)); !got.Equal(left) {
			t.Fatalf("got %q", got)
		}
	})
}
