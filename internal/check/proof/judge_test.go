package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ralph/internal/check"
	"ralph/internal/check/results"
)

// A script is a room that plays back outcomes. Each commit has a list of them,
// of which the last is repeated. "A" is the work's tests on the base, and "B"
// the reverse. An outcome is an exit code, then words: +passed, -failed,
// ~skipped, a bare - for a suite that does not build, and !complaint.
type script struct {
	outcomes map[string][]string
	shown    string
	calls    []string
}

func (s *script) Show(_ context.Context, commit, _ string) error {
	s.shown = commit
	return nil
}

func (s *script) Overlay(_ context.Context, onto, _ string, _ []string) (string, error) {
	return map[string]string{"base": "A", "work": "B"}[onto], nil
}

func (s *script) Run(_ context.Context, c check.Check, only []results.Test) (check.Outcome, error) {
	call := []string{s.shown}
	for _, test := range only {
		call = append(call, test.Name)
	}
	s.calls = append(s.calls, strings.Join(call, ":"))
	left := s.outcomes[s.shown]
	if len(left) == 0 {
		return check.Outcome{}, fmt.Errorf("no run on %s was expected", s.shown)
	}
	if len(left) > 1 {
		s.outcomes[s.shown] = left[1:]
	}
	words := strings.Fields(left[0])
	o := check.Outcome{
		Result: check.Result{Name: c.Label(), Passed: words[0] == "0"}, Tests: &results.Set{},
		Complaints: check.Complaints{},
	}
	for _, word := range words[1:] {
		if word[0] == '!' {
			o.Complaints[word] = []string{word}
			continue
		}
		o.Tests.Runners = []string{results.Go}
		if status := map[byte]results.Status{'+': results.Passed, '-': results.Failed, '~': results.Skipped}[word[0]]; status != 0 {
			_ = o.Tests.Add(results.Test{Suite: "calc", Name: word[1:]}, status)
		}
	}
	return o, nil
}

func diffOf(name string, lines ...string) string {
	return fmt.Sprintf("diff --git a/%s b/%[1]s\n@@ -1 +1 @@\n%s\n", name, strings.Join(lines, "\n"))
}

var (
	code     = diffOf("calc.go", "+// changed")
	newTest  = diffOf("calc_test.go", "+func TestNew(t *testing.T) {", "+\tassertSum(t, 2)", "+}")
	newValue = diffOf("calc_test.go", " func TestOld(t *testing.T) {", "-\tassertSum(t, 5)", "+\tassertSum(t, 6)", " }")
	newName  = diffOf(
		"calc_test.go", "-func TestOld(t *testing.T) {", "+func TestSum(t *testing.T) {", " \tassertSum(t, 5)", " }",
	)
	newShell = diffOf("test.sh", "+test -f made")
)

func caseOf(diff string) Case {
	c := Case{Checks: []check.Check{{Run: "unit"}}, Base: Code{"base", "base"}, Work: Code{"work", "work"}, Diff: diff}
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "diff ") {
			c.Changed = append(c.Changed, strings.Fields(line)[2][2:])
		}
	}
	return c
}

// judge surveys the base, as a run does when it opens, and then judges the work.
func judge(t testing.TB, store Store, c Case, room *script) Judgement {
	t.Helper()
	survey := Case{Checks: c.Checks, Base: c.Base, Work: c.Base, Tolerated: c.Tolerated}
	room.shown = c.Base.Commit
	if _, err := Judge(t.Context(), room, store, survey); err != nil {
		t.Fatal(err)
	}
	room.shown, room.calls = c.Work.Commit, nil
	j, err := Judge(t.Context(), room, store, c)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func describe(j Judgement) string {
	v := j.Verdicts[0]
	if !v.Passed && !v.Excused {
		return strings.TrimSpace("red " + v.Fault + " " + v.Output)
	}
	parts := []string{j.Evidence.Summary()}
	if v.Flaky {
		parts = append(parts, "flaky "+j.Evidence.Flaky.String())
	}
	for _, f := range j.Evidence.Findings {
		parts = append(parts, f.String())
	}
	return strings.Join(parts, "; ")
}

func TestJudge(t *testing.T) {
	const old, unproven = "0 +TestOld", "no test fails without the work"
	for name, c := range map[string]struct {
		diff             string
		base, work, a, b string // outcomes, with | between them
		tolerated        bool
		undoes           bool
		want, calls      string
	}{
		"no test changed": {diff: code, base: old, work: old, want: unproven, calls: "work"},
		"a test that fails without the work": {
			diff: code + newTest, base: old, work: old + " +TestNew", a: "1 -TestNew",
			want: "fails without the work: TestNew", calls: "work A:TestNew",
		},
		"a test that needs the work to compile": {
			diff: code + newTest, base: old, work: old + " +TestNew", a: "1 -",
			want: "does not build without the work: TestNew", calls: "work A:TestNew",
		},
		"many cases": {
			diff: code + newTest, base: old, work: old + " +TestNew +TestNew/a +TestNew/b +TestNew/c +TestNew/d", a: "1 -",
			want: "does not build without the work: TestNew (4 cases)",
		},
		"a test that passed already": {diff: code + newTest, base: old, work: old + " +TestNew", a: "0 +TestNew", want: unproven},
		"only a test":                {diff: newTest, base: old, work: old + " +TestNew", want: unproven, calls: "work"},
		"a red test mended":          {diff: code, base: "1 -TestOld", work: old, want: "fails without the work: TestOld", calls: "work"},
		"an expectation changed": {
			diff: code + newValue, base: old, work: old, a: "1 -TestOld", b: "1 -TestOld", calls: "work A:TestOld B:TestOld",
			want: "fails without the work: TestOld; calc_test.go: changed expectation: TestOld fails on the new code in its old form",
		},
		"a red test edited": {
			diff: newValue, base: "1 -TestOld", work: old, calls: "work",
			want: unproven + "; calc_test.go: changed expectation: TestOld fails on the new code in its old form",
		},
		"a skip": {
			diff: code + newTest, base: old, work: old + " ~TestNew",
			want: unproven + "; calc_test.go: skipped test: TestNew was skipped when the tests ran",
		},
		"never run": {
			diff: code + newTest, base: old, work: old,
			want: unproven + "; calc_test.go: unrun test: TestNew is new, and no check ran it",
		},
		"gone": {
			diff: code, base: old + " +TestMore", work: old,
			want: unproven + "; calc: removed test: TestMore ran before, and no longer does",
		},
		"renamed":       {diff: newName, base: old, work: "0 +TestSum", want: unproven},
		"made-up names": {diff: code, base: old + " +TestOld/x1", work: old + " +TestOld/x2", want: unproven},

		"a forced exit code": {diff: code, base: old, work: "0 -TestOld", want: "red TestOld failed"},
		"no tests":           {diff: code, base: old, work: "0 none", want: "red it ran no tests, where it did before"},
		"undone": {
			diff: code, base: old, work: "0 none", undoes: true,
			want: unproven + "; calc: removed test: TestOld ran before, and no longer does",
		},
		"as red as before":   {diff: code, base: "1 -TestOld", work: "1 -TestOld", tolerated: true, want: unproven, calls: "work"},
		"redder":             {diff: code, base: "1 -TestOld +TestB", work: "1 -TestOld -TestB", tolerated: true, want: "red TestB failed"},
		"compiles at last":   {diff: code, base: "1 -", work: "1 -TestOld", tolerated: true, want: unproven},
		"the same complaint": {diff: code, base: "1 !a", work: "1 !a", tolerated: true, want: unproven, calls: "work"},
		"a new complaint":    {diff: code, base: "1 !a", work: "1 !a !b", tolerated: true, want: "red it was red before, and has new complaints !b"},

		"an old test fails once": {
			diff: code, base: old, work: "1 -TestOld|" + old, want: unproven + "; flaky TestOld", calls: "work work work work",
		},
		"known to be flaky": {
			diff: code, base: "1 -TestOld|" + old, work: "1 -TestOld|1 -TestOld|" + old,
			want: unproven + "; flaky TestOld", calls: "work work work",
		},
		"an old test fails twice": {diff: code, base: old, work: "1 -TestOld", want: "red TestOld failed", calls: "work work"},
		"the work makes it flaky": {diff: code, base: old, work: "1 -TestOld|" + old + "|1 -TestOld|" + old, want: "red TestOld failed"},
		"flaky on the base too": {
			diff: code, base: old + "|1 -TestOld", work: "1 -TestOld|" + old + "|1 -TestOld", want: unproven + "; flaky TestOld",
		},
		"a new test fails once": {
			diff: code + newTest, base: old, work: "1 +TestOld -TestNew|" + old + " +TestNew", want: "red TestNew failed", calls: "work",
		},

		"a script fails once":        {diff: code, base: "0", work: "1|0", want: unproven + "; flaky the check `unit`"},
		"a new script fails once":    {diff: code + newShell, base: "0", work: "1|0", want: "red", calls: "work"},
		"a script needs the work":    {diff: code + newShell, base: "0", work: "0", a: "1", want: "fails without the work: the check `unit`"},
		"a script does not need it ": {diff: code + newShell, base: "0", work: "0", a: "0", want: unproven, calls: "work A"},
	} {
		t.Run(name, func(t *testing.T) {
			room := &script{outcomes: map[string][]string{}}
			for commit, outcomes := range map[string]string{"base": c.base, "work": c.work, "A": c.a, "B": c.b} {
				if outcomes != "" {
					room.outcomes[commit] = strings.Split(outcomes, "|")
				}
			}
			trial := caseOf(c.diff)
			trial.Undoes = c.undoes
			if c.tolerated {
				trial.Tolerated = []string{"unit"}
			}
			got := describe(judge(t, Store(t.TempDir()), trial, room))
			if calls := strings.Join(room.calls, " "); got != c.want || c.calls != "" && calls != c.calls {
				t.Errorf("got  %s, by %s\nwant %s, by %s", got, calls, c.want, c.calls)
			}
		})
	}
}

func TestTheLastLandingIsTheNextBaseline(t *testing.T) {
	store := Store(t.TempDir())
	room := &script{outcomes: map[string][]string{"base": {"0 +TestOld"}, "work": {"0 +TestOld"}, "next": {"0 +TestOld"}}}
	first := caseOf(code)
	first.Checks = append(first.Checks, check.Check{Run: "web", Paths: []string{"web"}})
	if j := judge(t, store, first, room); len(j.Verdicts) != 1 {
		t.Errorf("a check ran for work outside its paths: %+v", j.Verdicts)
	}
	second := caseOf(diffOf("web/a.js", "+1"))
	second.Checks, second.Base, second.Work = first.Checks, Code{"landed", "work"}, Code{"next", "next"}
	room.shown, room.calls = "next", nil
	if _, err := Judge(t.Context(), room, store, second); err != nil ||
		!slices.Equal(room.calls, []string{"next", "next"}) {
		t.Errorf("ran on %q: %v", room.calls, err)
	}
}
