package view_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/view"
)

func TestWrap(t *testing.T) {
	for text, want := range map[string]string{
		"it is well-known that words stay whole":        "it is well-known that words\nstay whole",
		"see docs/specs/001-user-auth/tasks/TASK-1.md":  "see\ndocs/specs/001-user-auth/tasks/TASK-1.md",
		"to go on, run 'ralph run --plan a.json' again": "to go on, run\n'ralph run --plan a.json'\nagain",
		"start with: ralph run --plan a.json --review":  "start\nwith: ralph run --plan a.json --review",
		"  Plan  one two three four five six":           "  Plan  one two three four\n        five six",
	} {
		if got := (view.Terminal{Width: 30}).Wrap(text); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
		if got := (view.Terminal{}).Wrap(text); got != text {
			t.Errorf("for a pipe, got:\n%s", got)
		}
	}
}

func TestFoldKeepsEveryWordAndFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringMatching(`[a-z/é-]{1,12}`)).Draw(t, "words")
		term := view.Terminal{Width: rapid.IntRange(14, 80).Draw(t, "width")}
		folded := term.Fold("  ", "  ", strings.Join(words, " "))
		for line := range strings.SplitSeq(folded, "\n") {
			if len([]rune(line)) > term.Width {
				t.Fatalf("%q is too wide", line)
			}
		}
		if view.Line(folded) != strings.Join(words, " ") {
			t.Fatalf("the words changed: %q", folded)
		}
	})
}

func TestFailing(t *testing.T) {
	for _, c := range []struct{ pass, fail string }{
		{"ok  \texample/a\t0.1s", "--- FAIL: TestCart (0.00s)\n    cart_test.go:9: got 2, want 3"},
		{"--- PASS: TestErrors (0.00s)", "panic: nil map"},
		{"  ✓ reports an error (2 ms)", "  ● cart › adds up\n    Expected: 3"},
		{"tests/test_a.py::test_fails_well PASSED [ 10%]", "E       assert 2 == 3"},
		{"test cart::errors ... ok", "test cart::total ... FAILED"},
		{"ok 7 - fails on bad input", "not ok 8 - adds up"},
		{"✔ throws an Error (1.2ms)", "the total is off by one"},
	} {
		passes := strings.Repeat(c.pass+"\n", 100)
		got := view.Failing(passes + c.fail + "\n" + passes)
		if want := c.fail + "\n[200 other lines left out]"; strings.Join(got, "\n") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
