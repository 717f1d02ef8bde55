package orders_test

import (
	"strings"
	"testing"

	"ralph/internal/control"
	"ralph/internal/engine/orders"
	"ralph/internal/test/enginetest"
	"ralph/internal/test/gittest"
)

func TestOrders(t *testing.T) {
	p := enginetest.New(t)
	p.Drive("A", []string{"a", "1"})
	taker := &orders.Taker{Project: p.Project, Log: p.Log, Branch: p.Branch, Store: p.Store, Files: p.Files}
	for _, c := range []struct {
		order control.Order
		said  string
		// then is how the plan's tasks stand afterwards.
		then string
	}{
		{control.Order{Verb: control.Skip, ID: "Z"}, `no task "Z"`, "done pending"},
		{control.Order{Verb: control.Skip, ID: "A"}, "A is done", "done pending"},
		{control.Order{Verb: control.Answer, ID: "B", Text: "yes"}, "asked no question", "done pending"},
		{control.Order{Verb: control.Skip, ID: "B"}, "B is skipped", "done skipped"},
		{control.Order{Verb: control.Retry, ID: "B"}, "fresh attempts", "done pending"},
		{control.Order{Verb: control.Tell, Text: "Be brief"}, "Every later step is told.", "done pending"},
		{control.Order{Verb: control.Tell, Text: " Be brief\n"}, "told that already", "done pending"},
		{control.Order{Verb: control.Revise, ID: "A", Text: "Shorter"}, "A is reopened", "pending pending"},
		{control.Order{Verb: control.Add, Text: "Third"}, "is added to prd.json", "pending pending pending"},
	} {
		said, err := taker.Obey(t.Context(), c.order)
		if err != nil {
			said = err.Error()
		}
		var phases []string
		for _, task := range p.Store.Plan().Tasks {
			h := p.Log.Task(task.Key)
			phases = append(phases, string(h.Phase()))
		}
		if got := strings.Join(phases, " "); !strings.Contains(said, c.said) || got != c.then {
			t.Errorf("%+v: %q, and then %s; want %q, and %s", c.order, said, got, c.said, c.then)
		}
	}
}

func TestOnlyWhatHasLandedIsUndoable(t *testing.T) {
	p := enginetest.New(t)
	p.Drive("A", []string{"a", "1"})
	taker := &orders.Taker{Project: p.Project, Log: p.Log, Branch: p.Branch, Store: p.Store, Files: p.Files}
	_, err := taker.Undoable(t.Context(), control.Order{ID: "A"})
	gittest.Must(t, err)
	if _, err := taker.Undoable(t.Context(), control.Order{ID: "B"}); err == nil {
		t.Error("a task that has not landed can be undone")
	}
}
