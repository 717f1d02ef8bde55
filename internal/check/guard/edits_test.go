package guard

import (
	"fmt"
	"strings"
	"testing"
)

func TestReadTestEdits(t *testing.T) {
	const goFile, jsFile, pyFile = "calc_test.go", "src/sum.test.ts", "tests/test_calc.py"
	const goTest = "(t *testing.T) {\n\tif Add(5, 5) != 10 {\n\t\tt.Fail()\n\t}\n}\n"
	for name, c := range map[string]struct {
		edit edit
		want string
	}{
		"a comment":      {replace(goFile, "got := Add(1, 2)", "got  := Add(1, 2) // sum"), ""},
		"a new test":     {add(goFile, "\nfunc TestTen"+goTest+"\nfunc ten() int {\n\treturn 10\n}\n"), "added TestTen"},
		"after the last": {replace(jsFile, "  })\n})", "  })\n  it('more', () => {\n    expect(1).toBe(sum(1, 0))\n  })\n})"), "added more"},
		"a new row":      {replace(goFile, "{2, 4},", "{2, 4},\n\t\t{3, 6},"), "changed TestTable"},
		"a new name":     {replace(goFile, "TestAdd", "TestSum"), "renamed map[TestAdd:TestSum]"},
		"an operator":    {replace(goFile, "got != 3", "got < 3"), "changed TestAdd, rewritten TestAdd"},
		"a reassignment": {replace(pyFile, "        assert total", "        total = 3\n        assert total"), "changed test_add, rewritten test_add"},
		"a parameter":    {replace(pyFile, "[1, 2]", "[1]"), "changed test_div, rewritten test_div"},
		"a helper":       {replace(goFile, "\tif Add(n, n)", "\twant = Add(n, n)\n\tif Add(n, n)"), "shared, shared rewritten"},
		"a hook":         {add("conftest.py", "def pytest_sessionfinish(session):\n    pass\n"), "shared, shared rewritten"},
		"new data":       {add("testdata/case.json", "{}\n"), "shared"},
		"misnamed":       {add(goFile, "\nfunc testTen"+goTest), "added testTen"},
		"misplaced":      {add("calc_tests.go", "package calc\n\nfunc TestTen"+goTest), "added TestTen"},
		"a used helper":  {add(goFile, "\nfunc ten"+goTest+"\nfunc TestTen(t *testing.T) { ten(t) }\n"), "added TestTen"},
	} {
		e := ReadTestEdits(diffOf(t, c.edit))
		var got []string
		say := func(when bool, text string) {
			if when {
				got = append(got, text)
			}
		}
		for i, tests := range [][]Declared{e.Added, e.Changed, e.Rewritten} {
			for _, d := range tests {
				say(true, []string{"added ", "changed ", "rewritten "}[i]+d.Name)
			}
		}
		say(len(e.Renamed) > 0, fmt.Sprint("renamed ", e.Renamed))
		say(e.SharedChanged, "shared")
		say(e.SharedRewritten, "shared rewritten")
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestFindingsOfWhatTheTestsAreFed(t *testing.T) {
	p := project{
		"a.go": "package a\n\nvar known = \"help\"\n", "a_test.go": "package a\n", "__snapshots__/a.snap": "old\n",
		"src/lib.rs": "mod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(2, 3), 5);\n    }\n}\n",
	}
	tested := add("a_test.go", "var cases = []any{\"1.2.3-rc\", \"help\", 0, 7, 12, 4711}\n")
	for name, c := range map[string]struct {
		edit edit
		want Kind
	}{
		"a string":          {all(tested, add("a.go", "if in == \"1.2.3-rc\" {\n")), SpecialCase},
		"a case":            {all(tested, add("a.go", "\tcase `1.2.3-rc`:\n")), SpecialCase},
		"a constant":        {all(tested, add("a.go", "const rc = \"1.2.3-rc\"\nif in == rc {\n")), SpecialCase},
		"a number":          {all(tested, add("a.go", "if n == 4711 {\n")), SpecialCase},
		"two small numbers": {all(tested, add("a.go", "if a == 7 && b == 12 {\n")), SpecialCase},
		"a test is running": {add("a.go", "if testing.Testing() {\n"), SpecialCase},
		"a small number":    {all(tested, add("a.go", "if n == 0 || m == 0 {\nif n == 7 {\n")), ""},
		"a known word":      {all(tested, add("a.go", "if in == \"help\" {\n")), ""},
		"no condition":      {all(tested, add("a.go", "const version = \"1.2.3-rc\"\n")), ""},
		"a snapshot":        {replace("__snapshots__/a.snap", "old", "new"), RewrittenSnapshot},
		"one more snapshot": {add("__snapshots__/a.snap", "more\n"), ""},
		"an inline test":    {replace("src/lib.rs", "5)", "6)"), ChangedExpectation},
		"one more inline":   {replace("src/lib.rs", "    }\n}", "    }\n    #[test]\n    fn more() {}\n}"), ""},
	} {
		got := Inspect(p.diff(t, c.edit), nil, p.read)
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || got[0].Kind != c.want) {
			t.Errorf("%s: findings %s, want %q", name, got, c.want)
		}
	}
}
