package manual_test

import (
	"strings"
	"testing"

	"ralph/internal/engine/halt"
	"ralph/internal/engine/manual"
	"ralph/internal/journal"
	"ralph/internal/test/enginetest"
	"ralph/internal/test/gittest"
)

func TestWorkByHandIsCheckedLikeAnyOther(t *testing.T) {
	p := enginetest.New(t)
	loop := &manual.Loop{Project: p.Project, Branch: p.Branch, Checkout: p.Checkout, Driver: p.Driver}
	for _, c := range []struct {
		typed []string
		want  string
	}{
		{nil, "A implement"},
		{nil, "A implement, stayed"},
		{[]string{enginetest.Broken, "yes"}, "A implement, refused"},
		{[]string{enginetest.Broken, "no"}, "A review"},
	} {
		gittest.Write(t, p.Repo.Root, c.typed...)
		outcome, err := loop.Step(t.Context(), manual.Hand{Action: manual.Look})
		if halt.ReasonOf(err) != journal.ReasonByHand {
			t.Fatalf("on the way to %q: %v", c.want, err)
		}
		at, err := loop.Position()
		gittest.Must(t, err)
		got := at.Task.ID + " " + at.Offered()[0].Name
		if outcome.Stayed {
			got += ", stayed"
		}
		if outcome.Refused {
			got += ", refused"
		}
		if got != c.want {
			t.Errorf("after %q: %s, want %s", c.typed, got, c.want)
		}
	}
	if p.Repo.Show("main", enginetest.Broken) != "absent" {
		t.Error("the work has landed without its review")
	}
}

func TestNoTaskIsChosenOverTheUsersEdits(t *testing.T) {
	p := enginetest.New(t, "notes", "old")
	gittest.Write(t, p.Repo.Root, "notes", "mine")
	loop := &manual.Loop{Project: p.Project, Branch: p.Branch, Checkout: p.Checkout, Driver: p.Driver}
	_, err := loop.Step(t.Context(), manual.Hand{Action: manual.Look})
	if err == nil || !strings.Contains(err.Error(), "commit or stash") || gittest.Read(p.Repo.Root, "notes") != "mine" {
		t.Errorf("the call gives %v", err)
	}
}
