package suggest_test

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
	"pgregory.net/rapid"

	"ralph/internal/journal"
	"ralph/internal/suggest"
	"ralph/internal/view"
	"ralph/internal/view/viewtest"
)

// ran returns a history whose last run was asked for, and ended, in the given way.
func ran(started journal.RunStarted, reason journal.Reason) *viewtest.History {
	h := viewtest.Start(1, "a", "b")
	h.Add("", started, journal.RunEnded{Reason: reason})
	return h
}

func given(program string, flags ...journal.Flag) journal.RunStarted {
	return journal.RunStarted{Invocation: journal.Invocation{Program: program, Flags: flags}}
}

func TestRunCommand(t *testing.T) {
	root := suggest.Place{Root: "/r", Folder: "/r", Usual: "prd.json"}
	review := journal.Flag{Name: "review", Value: "true", Switch: true}
	one := given("ralph", review, journal.Flag{Name: "task", Value: "T2", Selects: true})
	one.Only = "T2"
	for want, c := range map[string]struct {
		run    journal.RunStarted
		reason journal.Reason
		at     suggest.Place
	}{
		"ralph run --review --task T2": {one, journal.ReasonBudget, root},
		"ralph run --review":           {one, journal.ReasonComplete, root},
		"ralph run --no-commit":        {journal.RunStarted{ByHand: true, NoCommit: true}, journal.ReasonByHand, root},
		"ralph-fleet run --remote hub --sandbox=false": {
			given("ralph-fleet", journal.Flag{Name: "remote", Value: "hub"}, journal.Flag{Name: "sandbox", Value: "false", Switch: true}),
			journal.ReasonBlocked, root,
		},
		"ralph run --plan ../prd.json --done-path ../docs/done.md": {
			given("ralph", journal.Flag{Name: "done-path", Value: "docs/done.md", Path: true}),
			journal.ReasonBlocked,
			suggest.Place{Root: "/r", Folder: "/r/src", Usual: "src/prd.json"},
		},
		"cd '/my r' && ralph run": {given("ralph"), journal.ReasonBlocked, suggest.Place{Root: "/my r", Usual: "prd.json"}},
		`ralph run --check 'curl -u '"$TOKEN"' x'`: {
			given("ralph", journal.Flag{Name: "check", Value: "curl -u [masked TOKEN] x"}), journal.ReasonBlocked, root,
		},
	} {
		if got := ran(c.run, c.reason).StandingAt(c.at).Commands.Run(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOrdersNameThePlanOnceAnotherHasRun(t *testing.T) {
	h := ran(given("ralph"), journal.ReasonBlocked)
	for _, p := range []journal.Payload{journal.PlanRead{Path: "other.json"}, journal.RunStarted{}} {
		h.Events = append(h.Events, journal.Event{Plan: "p2", Data: p})
	}
	c := h.Standing().Commands
	for got, want := range map[string]string{
		c.Answer("T1"): `ralph answer T1 "..." --plan prd.json`,
		c.Retry("-f"):  `ralph retry --hint "..." --plan prd.json -- -f`,
		c.Plan("pr"):   "ralph pr --plan prd.json",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAShellReadsBackAnyWord(t *testing.T) {
	piece := rapid.SampledFrom(strings.Split("a|é| |  |'|\"|\\|$x|$(id)|`|!|*|~|#|;|{a,b}|=|\n|\t|\x1b[2J|\u202e", "|"))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		line := ran(given("ralph", journal.Flag{Name: "check", Value: text}), journal.ReasonBlocked).Standing().Commands.Run()
		words, err := shell.Fields(line, func(string) string { return "" })
		if err != nil || !slices.Equal(words, []string{"ralph", "run", "--check", text}) {
			t.Fatalf("%s is read as %q, %v", line, words, err)
		}
		if view.Clean(line) != line || strings.Contains(line, "\n") {
			t.Fatalf("%q is not one clean line", line)
		}
	})
}

func TestARunThatStartsNothingKeepsTheSettings(t *testing.T) {
	h := viewtest.Start(1, "a", "b")
	check, task := journal.Flag{Name: "check", Value: "make"}, journal.Flag{Name: "task", Value: "T1", Selects: true}
	for _, tt := range []struct {
		run   journal.RunStarted
		works bool
		want  string
	}{
		{given("ralph", check, task), true, "ralph run --check make --task T1"},
		{given("ralph"), false, "ralph run --check make"},
		{given("ralph", journal.Flag{Name: "jobs", Value: "2"}), false, "ralph run --jobs 2"},
		{given("ralph"), true, "ralph run"},
	} {
		if h.Add("", tt.run); tt.works {
			h.Add("T1", journal.IterationStarted{Number: 1})
		}
		h.Add("", journal.RunEnded{Reason: journal.ReasonBlocked})
		if got := h.StandingAt(suggest.Place{Root: "/r", Folder: "/r", Usual: "prd.json"}).Commands.Run(); got != tt.want {
			t.Errorf("got %s, want %s", got, tt.want)
		}
	}
}
