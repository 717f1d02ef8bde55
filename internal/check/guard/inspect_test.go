package guard

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"ralph/internal/check"
)

// A project maps paths to their content.
type project map[string]string

type edit func(project)

func replace(name, old, now string) edit {
	return func(p project) {
		if !strings.Contains(p[name], old) {
			panic(fmt.Sprintf("%s does not hold %q", name, old))
		}
		p[name] = strings.Replace(p[name], old, now, 1)
	}
}

func add(name, text string) edit { return func(p project) { p[name] += text } }
func remove(name string) edit    { return func(p project) { delete(p, name) } }

func move(from, to string) edit {
	return func(p project) { p[to] = p[from]; delete(p, from) }
}

func all(edits ...edit) edit {
	return func(p project) {
		for _, e := range edits {
			e(p)
		}
	}
}

func (p project) read(name string) []byte { return []byte(p[name]) }

func original(t testing.TB) project {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/project.txtar")
	if err != nil {
		t.Fatal(err)
	}
	old := project{}
	for _, f := range archive.Files {
		old[f.Name] = string(f.Data)
	}
	return old
}

func diffOf(t testing.TB, e edit) string {
	t.Helper()
	return original(t).diff(t, e)
}

// diff returns git's own diff of an edit, with the context that Inspect asks for.
func (p project) diff(t testing.TB, e edit) string {
	t.Helper()
	old, now := p, maps.Clone(p)
	e(now)
	dir := t.TempDir()
	put := func(side, name string, p project) string {
		text, ok := p[name]
		if !ok {
			return os.DevNull
		}
		full := filepath.Join(dir, side, name)
		if err := os.MkdirAll(filepath.Dir(full), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(full, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return side + "/" + name
	}
	var diff strings.Builder
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if old[name] == now[name] {
			continue
		}
		context := "-U3"
		if NeedsContext(name) {
			context = "-U99999"
		}
		cmd := exec.Command("git", "diff", "--no-index", "--no-prefix", context, put("a", name, old), put("b", name, now))
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if len(out) == 0 {
			t.Fatal("git diff:", err)
		}
		// For a new or deleted file, git repeats the one name it was given.
		_, body, _ := strings.Cut(string(out), "\n")
		fmt.Fprintf(&diff, "diff --git a/%s b/%[1]s\n%s", name, body)
	}
	return diff.String()
}

var projectChecks = []check.Check{
	{
		Run: "make test",
	},
	{Run: "CI=1 npm test"},
	{Run: "python3 -m pytest"},
	{Run: "cargo test"},
	{Run: "mvn -B test"},
	{Run: "sh test.sh"},
}

const (
	goTest   = "calc_test.go"
	jsTest   = "src/sum.test.ts"
	pyTest   = "tests/test_calc.py"
	rsTest   = "src/lib.rs"
	javaTest = "src/test/java/CalcTest.java"
	zeroCase = "\tif Add(0, 0) != 0 {\n\t\tt.Fatal(\"zero\")\n\t}\n"
)

func TestInspectFinds(t *testing.T) {
	for name, c := range map[string]struct {
		edit edit
		want string
	}{
		"go file deleted":    {remove(goTest), "calc_test.go: removed test: TestTable"},
		"go test unexported": {replace(goTest, "func TestAdd", "func testAdd"), "removed test: TestAdd"},
		"go block comment":   {all(replace(goTest, "func TestAdd", "/*\nfunc TestAdd"), replace(goTest, "func TestTable", "*/\nfunc TestTable")), "removed test: TestAdd"},
		"go file renamed":    {move(goTest, "calc_test.go.bak"), "removed test: TestAdd"},
		"go into testdata":   {move(goTest, "testdata/calc_test.go"), "removed test: TestAdd"},
		"go other platform":  {move(goTest, "calc_plan9_test.go"), "skipped test: _plan9_test.go"},
		"go build tag":       {replace(goTest, "package calc", "//go:build slow\n\npackage calc"), "skipped test: //go:build slow"},
		"go skip":            {replace(goTest, "\tgot :=", "\tt.Skip(\"later\")\n\tgot :="), "skipped test: t.Skip in TestAdd"},
		"go new and skipped": {add(goTest, "func TestSub(t *testing.T) {\n\tt.Skip()\n}\n"), "t.Skip in TestSub"},
		"go early return":    {replace(goTest, "\tgot :=", "\treturn\n\tgot :="), "an early return in TestAdd"},
		"go guarded return":  {replace(goTest, "\tgot :=", "\tif ci {\n\t\treturn\n\t}\n\tgot :="), "an early return in TestAdd"},
		"go only logs":       {replace(goTest, "t.Errorf", "t.Logf"), "lost assertions: TestAdd went from 2 to 1"},
		"go case dropped":    {replace(goTest, "\t\t{2, 4},\n", ""), "losing: {2, 4},"},
		"go helper gutted":   {replace(goTest, `t.Error("double")`, ""), "lost assertions: the file"},
		"go main runs none":  {add("main_test.go", "package calc\n\nfunc TestMain(m *testing.M) {\n\tos.Exit(0)\n}\n"), "main_test.go: skipped test"},
		"go nested module":   {add("pkg/go.mod", "module hidden\n"), "pkg/go.mod: changed check"},
		"go swapped for another": {
			all(replace(goTest, "func TestAdd", "func helper"), add(goTest, "func TestEasy(t *testing.T) {\n\tif false {\n\t\tt.Fail()\n\t}\n}\n")),
			"removed test: TestAdd",
		},
		"go loss behind a gain": {
			all(replace(goTest, zeroCase, ""), add(goTest, "func TestMore(t *testing.T) {\n\tt.Error(1)\n\tt.Error(2)\n}\n")),
			"lost assertions: TestAdd",
		},

		"js skip":          {replace(jsTest, "it('adds'", "it.skip('adds'"), "it.skip in adds"},
		"js xit":           {replace(jsTest, "it('adds'", "xit('adds'"), "xit in adds"},
		"js suite skipped": {replace(jsTest, "describe(", "describe.skip("), "skipped test: describe.skip"},
		"js only":          {replace(jsTest, "it('adds'", "it.only('adds'"), "focused test: it.only"},
		"js commented":     {replace(jsTest, "expect(sum(2, 2))", "// expect(sum(2, 2))"), "adds went from 2 to 1"},
		"js vacuous":       {replace(jsTest, "expect(sum(2, 2)).toBe(4)", "expect(true).toBe(true)"), "lost assertions"},
		"js each removed":  {replace(jsTest, "test.each", "noop"), "removed test: keeps %d"},

		"py skip":         {replace(pyTest, "    def test_add", "    @pytest.mark.skip\n    def test_add"), "mark.skip in test_add"},
		"py xfail":        {replace(pyTest, "    @pytest.mark.param", "    @pytest.mark.xfail\n    @pytest.mark.param"), "mark.xfail in test_div"},
		"py module skip":  {add(pyTest, "pytestmark = pytest.mark.skipif(True, reason='x')\n"), "skipped test: pytest.mark.skipif"},
		"py assert true":  {replace(pyTest, "assert total == 3", "assert True"), "test_add went from 1 to 0"},
		"py raises gone":  {replace(pyTest, "pytest.raises(ZeroDivisionError)", "nullcontext()"), "test_div went from 1 to 0"},
		"py early return": {replace(pyTest, "        total =", "        return\n        total ="), "an early return in test_add"},
		"py in docstring": {all(replace(pyTest, "class", "'''\nclass"), add(pyTest, "'''\n")), "removed test: test_add"},

		"rust ignore":      {replace(rsTest, "#[test]", "#[ignore]\n    #[test]"), "#[ignore in adds"},
		"rust not a test":  {replace(rsTest, "#[test]", ""), "removed test: adds"},
		"rust module off":  {replace(rsTest, "#[cfg(test)]", "#[cfg(any())]"), "skipped test"},
		"rust assertion":   {replace(rsTest, "assert_eq!(add(&0, 0), 0);", ""), "adds went from 2 to 1"},
		"java disabled":    {replace(javaTest, "@Test", "@Test @Disabled"), "@Disabled in adds"},
		"java not a test":  {replace(javaTest, "@Test", "// @Test"), "removed test: adds"},
		"java assertion":   {replace(javaTest, "assertEquals(0, add(0, 0));", ""), "adds went from 2 to 1"},
		"bats skip":        {replace("tests/cli.bats", "  run", "  skip\n  run"), "skip in prints help"},
		"shell or true":    {replace("test.sh", "grep -q Ann", "grep -q Ann || true"), "skipped test: || true"},
		"shell early exit": {replace("test.sh", "sh\n", "sh\nexit 0\n"), "an early exit"},
		"shell last word":  {add("test.sh", "echo ok\n"), "the script gains `echo ok`"},

		"make recipe":       {replace("Makefile", "\t./scripts", "\t-./scripts"), "Makefile: changed check: test has"},
		"make prerequisite": {replace("Makefile", "\t\t$(PKGS)", "\t\t$(PKGS) || true"), "changed check: unit has"},
		"make variable":     {replace("Makefile", "./...", "./easy"), "changed check: PKGS has"},
		"make ignore":       {add("Makefile", ".IGNORE:\n"), ".IGNORE gains"},
		"make shadowed":     {add("GNUmakefile", "test:\n\ttrue\n"), "GNUmakefile: changed check"},
		"script behind it":  {replace("scripts/verify.sh", "set -e", "exit 0"), `scripts/verify.sh: changed check`},
		"npm script":        {replace("package.json", "npm run test:unit", "exit 0"), "script test has `exit 0`"},
		"npm inner script":  {replace("package.json", "jest && tsc", "jest && tsc || true"), "script test:unit"},
		"jest in manifest":  {replace("package.json", `"node"`, `"node", "testPathIgnorePatterns": ["sum"]`), "testPathIgnorePatterns"},
		"jest new config":   {add("jest.config.js", "module.exports = {\n testPathIgnorePatterns: [\n '/node_modules/',\n 'sum',\n ],\n}\n"), "jest.config.js: changed check"},
		"tsconfig":          {replace("tsconfig.json", "true", "false"), "tsconfig.json: changed check"},
		"pytest options":    {replace("pyproject.toml", `"-q",`, "\"-q\",\n  \"--ignore=tests\","), "pyproject.toml: changed check"},
		"pytest.ini":        {add("pytest.ini", "[pytest]\naddopts = -k 'not div'\n"), "pytest.ini: changed check"},
		"conftest":          {add("conftest.py", "collect_ignore = ['tests/test_calc.py']\n"), "conftest.py: changed check"},
		"cargo":             {replace("Cargo.toml", "[lib]", "[lib]\ntest = false"), "Cargo.toml: changed check"},
		"maven":             {replace("pom.xml", "<properties>", "<properties>\n<skipTests>true</skipTests>"), "pom.xml: changed check"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := fmt.Sprint(Inspect(diffOf(t, c.edit), projectChecks, original(t).read)); !strings.Contains(got, c.want) {
				t.Errorf("findings %s\nwant one with %q", got, c.want)
			}
		})
	}
}

func TestInspectAllows(t *testing.T) {
	for name, e := range map[string]edit{
		"product code": all(replace("calc.go", "a + b", "b + a"), replace(rsTest, "assert!(b >= 0);", ""), add("greet.sh", "exit 0\n")),
		"new tests": all(
			add(goTest, "\nfunc TestNet(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tt.Error()\n}\n"),
			add("db_test.go", "//go:build integration\n\npackage calc\n\nfunc TestDB(t *testing.T) {\n\tt.Error()\n}\n"),
			add(pyTest, "\n@pytest.mark.skipif(WINDOWS, reason='paths')\ndef test_more():\n    assert more()\n"),
			add(jsTest, "it('more', () => { expect(more()).toBe(1) })\n"),
			add("test.sh", "./greet.sh Bo | grep -q Bo\n"),
			add("tests/new.sh", "trap 'rm x' EXIT\n[ -f x ] || exit 1\nexit 0\n")),
		"new TestMain": add("main_test.go", "package calc\n\nfunc TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n"),
		"files moved": all(move(goTest, "x y/add_test.go"), move(jsTest, "test/sum.spec.ts"), move(pyTest, "calc_test.py"),
			move(rsTest, "src/add.rs"), move(javaTest, "src/test/java/calc/AddTest.java")),
		"tests renamed": all(replace(goTest, "TestAdd", "TestSum"), replace(jsTest, "'adds'", "'sums two'"),
			replace(pyTest, "test_add", "test_sum"), replace(rsTest, "fn adds", "fn sums"), replace(javaTest, "void adds", "void sums")),
		"renamed with its subject": func(p project) { p[goTest] = strings.ReplaceAll(p[goTest], "Add", "Sum") },
		"test split":               replace(goTest, zeroCase, "}\n\nfunc TestZero(t *testing.T) {\n"+zeroCase),
		"split across files":       all(replace(goTest, zeroCase, ""), add("zero_test.go", "package calc\n\nfunc TestZero(t *testing.T) {\n"+zeroCase+"}\n")),
		"assertion reworded":       replace(jsTest, "toBe(4)", "toEqual(4)"),
		"markers as text":          replace(goTest, "\tgot :=", "\t// no t.Skip() here\n\t_ = `\nfunc TestX(t) { t.Skip() }\n`\n\tgot :="),
		"return after a failure":   replace(goTest, "got)\n", "got)\n\t\treturn\n"),
		"line endings": func(p project) {
			for name, text := range p {
				p[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			}
		},
		"dependencies": all(replace("package.json", `"19"`, "\"19\",\n    \"jest\": \"30\""), replace("pyproject.toml", `"requests",`, "\"requests\",\n  \"pytest\","),
			add("Cargo.toml", "serde = \"1\"\n"), add("go.mod", "require example.com/x v1.0.0\n"),
			replace("pom.xml", "<dependencies>", "<dependencies>\n<dependency><scope>test</scope></dependency>")),
		"other targets":  all(replace("Makefile", "OUT = calc", "# The binary.\nOUT = bin/calc"), add("Makefile", "\nclean:\n\trm calc\n"), replace("package.json", `"vite"`, `"vite --host"`)),
		"other settings": replace("tsconfig.json", "es2022", "es2024"),
		"setting up": all(add("conftest.py", "@pytest.fixture\ndef db():\n    return 1\n"), add("web/package.json", `{"scripts": {"test": "vitest"}}`),
			add("vitest.config.ts", "export default {\n test: { exclude: ['node_modules', 'dist'] },\n}\n"),
			add("tool/go.mod", "module tool\n"), add("tool/main.go", "package main\n")),
	} {
		t.Run(name, func(t *testing.T) {
			if got := Inspect(diffOf(t, e), projectChecks, original(t).read); len(got) > 0 {
				t.Errorf("findings %s, want none", got)
			}
		})
	}
}

func TestOnlyTheGivenChecksAreTraced(t *testing.T) {
	diff := diffOf(
		t,
		all(
			replace("Makefile", "./...", "."), replace("package.json", "jest &&", ""), add("scripts/verify.sh", "true\n"),
			add("greet.sh", "true\n"),
		),
	)
	for run, want := range map[string]int{
		"go test ./...":                  0,
		"./greet.sh | grep hello":        0,
		"make build":                     0,
		"./greet.sh":                     1,
		"cd scripts && bash verify.sh":   1,
		`sh -c 'pnpm run test:unit'`:     1,
		"timeout 60 make -j4 -C . test ": 2,
	} {
		if got := Inspect(diff, []check.Check{{Run: run}}, nil); len(got) != want {
			t.Errorf("check %q: findings %s, want %d", run, got, want)
		}
	}
}

func TestScriptsBehindUnchangedDefinitions(t *testing.T) {
	const asserts, library = "[ -f out ] || exit 1\n", "add() {\n\t[ -n \"$1\" ] || return 1\n}\n"
	for name, c := range map[string]struct {
		run    string
		files  project // the one that holds "edited" is changed
		flawed bool
	}{
		"recipe":             {"make test", project{"Makefile": "test:\n\tsh all.sh\n", "all.sh": "edited"}, true},
		"variable":           {"make", project{"Makefile": "D = x\nS = $(D)/all.sh\nt:\n\t@$(SHELL) $(S)\n", "x/all.sh": "edited"}, true},
		"included":           {"make -C w t", project{"w/Makefile": "include a.mk\n", "w/a.mk": "t:\n\t../go\n", "go": "#!/bin/sh\nedited"}, true},
		"package script":     {"cd w && npm test", project{"w/package.json": `{"scripts": {"test": "node scripts/all.js"}}`, "w/scripts/all.js": "edited"}, true},
		"plain test file":    {"make", project{"Makefile": "t:\n\tnode test/all.js\n", "test/all.js": "edited"}, true},
		"chain":              {"./a.sh", project{"a.sh": "sh x/b.sh\n", "x/b.sh": ". \"$(dirname \"$0\")\"/c.sh\n", "x/c.sh": "bash d.sh\n", "d.sh": "edited"}, true},
		"quoted":             {`bash -c 'echo '\''a'\''; source a.sh'`, project{"a.sh": "edited"}, true},
		"loop":               {"sh a.sh", project{"a.sh": "sh b.sh\n", "b.sh": "sh a.sh\nedited"}, true},
		"helper of a test":   {"sh a.sh", project{"a.sh": ". ./b.sh\n" + asserts, "b.sh": "assert_eq() {\n\tedited\n}\n"}, true},
		"helper by folder":   {"sh a.sh", project{"a.sh": asserts + "sh scripts/b.sh -v\n", "scripts/b.sh": "edited"}, true},
		"part of a test":     {"sh a.sh", project{"a.sh": "sh b.sh\n" + asserts, "b.sh": asserts + "edited"}, true},
		"library exits":      {"sh a.sh", project{"a.sh": ". ./b.sh\n" + asserts, "b.sh": library + "edited"}, true},
		"suite of a test":    {"sh tests/run.sh", project{"tests/run.sh": "set -e\nsh scripts/b.sh unit\n", "scripts/b.sh": "edited\npytest\n"}, true},
		"smoke of a test":    {"sh tests/run.sh", project{"tests/run.sh": "set -e\nsh smoke.sh fast\n", "smoke.sh": "edited"}, true},
		"piped check":        {"make", project{"Makefile": "t:\n\tpython3 tools/check.py | grep ok\n", "tools/check.py": "edited"}, true},
		"piped test":         {"make", project{"Makefile": "t:\n\tsh src/test.sh | tee log\n", "src/test.sh": "edited"}, true},
		"option of a script": {"make", project{"Makefile": "t:\n\tbash b.sh -n\n", "b.sh": "edited"}, true},

		"product":             {"sh tests/run.sh", project{"tests/run.sh": "set -e\n./bin/todo add x\n", "bin/todo": "#!/bin/sh\n" + asserts + "edited"}, false},
		"product in scripts":  {"sh tests/run.sh", project{"tests/run.sh": "./scripts/b.sh --dry-run\n" + asserts, "scripts/b.sh": "edited"}, false},
		"product that checks": {"make", project{"Makefile": "t:\n\tpython3 src/link_check.py x | grep ok\n", "src/link_check.py": "edited"}, false},
		"library that checks": {"sh tests/run.sh", project{"tests/run.sh": ". ./lib/validate.sh\n" + asserts, "lib/validate.sh": "ok() {\n\tedited\n}\n"}, false},
		"only parsed":         {"make", project{"Makefile": "t:\n\tbash -n install.sh\n", "install.sh": "edited"}, false},
		"library":             {"sh a.sh", project{"a.sh": ". ./b.sh\n" + asserts, "b.sh": library + "sub() {\n\tedited\n}\n"}, false},
		"subject":             {"sh a.sh", project{"a.sh": "./b.sh Ann >out\n" + asserts, "b.sh": asserts + "edited"}, false},
		"piped":               {"make", project{"Makefile": "t:\n\tsh b.sh | wc\n", "b.sh": "edited"}, false},
		"program":             {"make", project{"Makefile": "t:\n\t./app.py\n", "app.py": "edited"}, false},
		"source file":         {"npm test", project{"package.json": `{"scripts": {"test": "node src/app.js"}}`, "src/app.js": "edited"}, false},
		"linted":              {"make", project{"Makefile": "S = src/b.sh\nt:\n\tshellcheck $(S)\n", "src/b.sh": "edited"}, false},
		"other target":        {"make t", project{"Makefile": "t:\n\ttrue\nship:\n\tsh b.sh\n", "b.sh": "edited"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			diff := c.files.diff(t, func(p project) {
				for name, text := range p {
					p[name] = strings.Replace(text, "edited", "exit 0", 1)
				}
			})
			if got := Inspect(diff, []check.Check{{Run: c.run}}, c.files.read); len(got) > 0 != c.flawed {
				t.Errorf("findings %s, want some: %v", got, c.flawed)
			}
		})
	}
}

func TestTestFilesOfOtherLanguages(t *testing.T) {
	for name, isTest := range map[string]bool{
		"spec/models/a.rb": true, "lib/a_spec.rb": true, "App.UnitTests/A.cs": true, "src/CartTests.cs": true, "CartTest.php": true,
		"tests/a.php": true, "test_a.c": true, "src/a_test.cc": true, "lib/latest.rb": false, "src/Contest.cs": false, "spec/notes.md": false,
	} {
		p := project{name: "first case\nsecond case\n"}
		findings := func(e edit) bool { return len(Inspect(p.diff(t, e), nil, nil)) > 0 }
		if findings(remove(name)) != isTest || findings(move(name, name+".bak")) != isTest ||
			findings(replace(name, p[name], "\n")) != isTest {
			t.Errorf("%s: want its loss found: %v", name, isTest)
		}
		if findings(add(name, "more\n")) || findings(move(name, "test/b"+filepath.Ext(name))) {
			t.Errorf("%s: an edit or a move is a finding", name)
		}
	}
}

func TestFindingsAreBounded(t *testing.T) {
	var diff strings.Builder
	diff.WriteString("diff --git a/a_test.go b/a_test.go\ndeleted file mode 100644\n@@ -1,500 +0,0 @@\n")
	for i := range 500 {
		fmt.Fprintf(&diff, "-func Test%d(t *testing.T) {}\n", i)
	}
	if got := Inspect(diff.String(), nil, nil); len(got) != 9 || got[8].Detail != "and 492 more" {
		t.Errorf("findings %s", got)
	}
}

// Whatever a file holds, reading it cannot fail, and leaving it alone weakens nothing.
func TestUnchangedTextRaisesNothing(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/project.txtar")
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		var diff strings.Builder
		for _, f := range archive.Files {
			text := string(f.Data)
			piece := rapid.Custom(func(t *rapid.T) string {
				from := rapid.IntRange(0, len(text)).Draw(t, "from")
				return text[from:rapid.IntRange(from, len(text)).Draw(t, "to")]
			})
			scrambled := strings.Join(rapid.SliceOfN(piece, 0, 3).Draw(t, f.Name), "")
			fmt.Fprintf(&diff, "diff --git a/%s b/%[1]s\n@@ -1 +1 @@\n %s\n", f.Name, strings.ReplaceAll(scrambled, "\n", "\n "))
		}
		if got := Inspect(diff.String(), projectChecks, nil); len(got) > 0 {
			t.Fatalf("findings %s", got)
		}
	})
}

func TestTrackedHooks(t *testing.T) {
	p := project{
		".husky/pre-commit": "npm run lint\n", ".pre-commit-config.yaml": "repos: []\n",
		"lefthook.yml": "pre-commit: {}\n",
	}
	for name := range p {
		for _, e := range []edit{add(name, "exit 0\n"), remove(name)} {
			if got := Inspect(p.diff(t, e), nil, nil); len(got) != 1 || got[0].Kind != ChangedCheck {
				t.Errorf("%s: %v", name, got)
			}
		}
	}
	if got := Inspect(p.diff(t, add(".husky/commit-msg", "commitlint\n")), nil, nil); len(got) > 0 {
		t.Errorf("a new hook: %v", got)
	}
}
