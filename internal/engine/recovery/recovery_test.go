package recovery_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/engine/planstore"
	"ralph/internal/engine/recovery"
	"ralph/internal/journal"
	"ralph/internal/test/enginetest"
	"ralph/internal/test/gittest"
)

// The run is killed after it has recorded a commit. Only the branch knows whether that landed.
func TestTheBranchDecidesALanding(t *testing.T) {
	for _, moved := range []bool{false, true} {
		p, ctx := enginetest.New(t), t.Context()
		was := p.Store.Plan()
		next, err := was.Mark("A")
		gittest.Must(t, err)
		change, err := p.Store.Prepare(ctx, "A", planstore.Draft{Was: was, Next: next, Records: next.Files})
		gittest.Must(t, err)
		commit := p.Repo.Child(p.Repo.Start, "a", "whole", "prd.json", string(next.Files["prd.json"]))
		committed := journal.Committed{Landed: journal.Landed{Commit: commit}, Branch: "main"}
		gittest.Must(t, change.Save(p.Log.Dir()))
		gittest.Must(t, p.Log.Record("A", journal.TaskStarted{Tip: p.Repo.Start}, committed))
		want := "absent, marked false, landed false"
		if moved {
			_, err := p.Branch.Advance(ctx, p.Repo.Start, commit, change.Committed)
			gittest.Must(t, err)
			want = "whole, marked true, landed true"
		} else {
			gittest.Write(t, p.Repo.Root, "a", "wh") // git was writing it
			gittest.Must(t, os.Chtimes(filepath.Join(p.Repo.Root, "a"), time.Time{}, time.Now().Add(-time.Hour)))
		}

		gittest.Must(t, recovery.Recover(ctx, p.Repo.Repo, p.Repo.Journal))
		gittest.Must(t, p.Repo.Hold.Close())
		marked := strings.Contains(gittest.Read(p.Repo.Root, "prd.json"), "true")
		got := fmt.Sprintf("%s, marked %t, landed %t", gittest.Read(p.Repo.Root, "a"), marked, p.Log.Task("A").Landing != nil)
		if left, err := planstore.LoadChange(p.Log.Dir()); got != want || left != nil || err != nil {
			t.Errorf("%s, want %s; the change is still saved: %t (%v)", got, want, left != nil, err)
		}
	}
}
