package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"ralph/internal/file/excerpt"
	"ralph/internal/proc"
)

func TestDetect(t *testing.T) {
	type files = map[string]string
	scripts := func(s string) string { return `{"scripts": {` + s + `}}` }
	jest := scripts(`"test": "jest"`)
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"nothing":         {files{"README.md": ""}, nil},
		"go":              {files{"go.mod": "", "Makefile": "test:\n"}, []string{"go vet ./...", "go test -count=1 ./..."}},
		"npm":             {files{"package.json": "\ufeff" + scripts(`"test": "vitest", "lint": "eslint .", "type-check": "tsc", "dev": "vite"`)}, []string{"npm run type-check", "npm run lint", "npm test"}},
		"npm placeholder": {files{"package.json": scripts(`"test": "echo \"Error: no test specified\" && exit 1"`)}, nil},
		"echo, then work": {files{"package.json": scripts(`"test": "echo start && jest --watchAll=false"`)}, []string{"npm test"}},
		"watch modes":     {files{"package.json": scripts(`"typecheck": "tsc -w", "test": "jest --watch", "test:ci": "jest"`), "yarn.lock": ""}, []string{"yarn run test:ci"}},
		"bun":             {files{"package.json": scripts(`"test": "vitest"`), "bun.lock": ""}, []string{"bun run test"}},
		"declared pnpm":   {files{"package.json": `{"packageManager": "pnpm@9", "scripts": {"test": "jest"}}`}, []string{"pnpm test"}},
		"comment scripts": {files{"package.json": scripts(`"//": ["a note"], "test": "jest"`)}, []string{"npm test"}},
		"broken manifest": {files{"package.json": "{"}, nil},
		"cargo":           {files{"Cargo.toml": "[workspace]"}, []string{"cargo test --workspace"}},
		"pytest":          {files{"tests/test_a.py": ""}, []string{"python3 -m pytest"}},
		"uv":              {files{"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""}, []string{"uv run python -m pytest"}},
		"python untested": {files{"pyproject.toml": "[project]"}, nil},
		"maven":           {files{"pom.xml": ""}, []string{"mvn -B test"}},
		"gradle":          {files{"build.gradle.kts": "", "gradlew": ""}, []string{"./gradlew test --rerun-tasks"}},
		"make":            {files{"Makefile": "all:\r\ncheck test: all\r\n"}, []string{"make test"}},
		"make, no target": {files{"Makefile": "test := 1\n.PHONY: test\nunit-test:\n"}, nil},

		"angular":        {files{"package.json": scripts(`"test": "ng test"`)}, []string{"npm test -- --watch=false"}},
		"angular, once":  {files{"package.json": scripts(`"test": "ng test --watch false"`)}, []string{"npm test"}},
		"angular, first": {files{"package.json": scripts(`"test": "ng test && echo done"`)}, nil},
		"angular, karma": {
			files{"package.json": `{"scripts": {"test": "ng test"}, "devDependencies": {"karma-chrome-launcher": "3"}}`, "yarn.lock": ""},
			[]string{"yarn test --watch=false --browsers=ChromeHeadless"},
		},
		"nothing at the root": {
			files{"api/go.mod": "", "api/a.go": "", "my web/package.json": jest},
			[]string{"cd api && go vet ./...", "cd api && go test -count=1 ./...", "cd 'my web' && npm test"},
		},
		"go.work": {
			files{
				"go.work": "go 1.22\r\nuse (\r\n\t./examples/a // kept\r\n\t./tools\r\n)\r\n", "examples/a/go.mod": "", "examples/a/p/a.go": "",
				"tools/go.mod": "", "tools/tools.go": "", "other/go.mod": "", "other/o.go": "",
			},
			[]string{
				"cd examples/a && go vet ./...", "cd examples/a && go test -count=1 ./...",
				"cd other && GOWORK=off go vet ./...", "cd other && GOWORK=off go test -count=1 ./...",
			},
		},
		"workspace": {
			files{"package.json": scripts(`"lint": "pnpm -r lint"`), "pnpm-lock.yaml": "", "packages/a/package.json": scripts(`"test": "jest", "lint": "eslint"`)},
			[]string{"pnpm run lint", "cd packages/a && pnpm test"},
		},
		"entered from above": {
			files{"Makefile": "test:\n\tcd a && npm test\n", "a/package.json": jest, "ab/package.json": jest},
			[]string{"make test", "cd ab && npm test"},
		},
		"members of a build": {
			files{"Cargo.toml": "[workspace]", "a/Cargo.toml": "", "j/pom.xml": "", "j/core/pom.xml": ""},
			[]string{"cargo test --workspace", "cd j && mvn -B test"},
		},
		"python below": {
			files{".venv/bin/pytest": "", "svc/pyproject.toml": "", "svc/tests/test_a.py": "", "svc/sub/pytest.ini": ""},
			[]string{"cd svc && ../.venv/bin/python -m pytest"},
		},
		"not the product": {
			files{
				"node_modules/a/package.json": jest, "examples/a/package.json": jest, "clone/.git": "", "clone/package.json": jest,
				".gitignore": "/tmp/\n", "tmp/package.json": jest,
			},
			nil,
		},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		var got []string
		for _, found := range detect(root, "linux") {
			got = append(got, found.Label())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: Detect = %q, want %q", name, got, c.want)
		}
	}
}

func TestDetectOnWindows(t *testing.T) {
	for file, want := range map[string]string{
		"README.md":                "python -m pytest",
		".venv/Scripts/pytest.exe": ".venv/Scripts/python -m pytest",
	} {
		if got := detect(fstest.MapFS{"test_a.py": {}, file: {}}, "windows"); len(got) != 1 || got[0].Run != want {
			t.Errorf("with %s: %+v, want %q", file, got, want)
		}
	}
}

func TestConcerns(t *testing.T) {
	c := Check{Paths: []string{"api/", "**/*.proto"}}
	for changed, want := range map[string]bool{"api/a/b.go": true, "x/y.proto": true, "apis/a.go": false} {
		if got := c.Concerns([]string{"README.md", changed}); got != want {
			t.Errorf("Concerns(%s) = %v", changed, got)
		}
	}
}

func TestAViewerDoesNotHideAFailure(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	for run, want := range map[string]int{
		"(echo no; exit 3) | tee log":                      3,
		"true && sh -c 'exit 3' 2>&1 | tee log | tail -5;": 3,
		"set -e; echo in | false | cat >log # note\ntrue":  1,
		"for i in 1; do false |\n cat || exit 4; done":     4,
		"echo yes | tee log && grep -q yes log":            0,
		"true | tee missing/log":                           1,
		"false | tee log || true":                          0,
		`sh -c "(exit 5) | tee 'a log'" && true`:           5,
		`sh -ec 'test "$0" = name | cat' name`:             0,
		`x=4; sh -c "exit $x"`:                             4,
		"env A=1 sh -e -o nounset -c 'false | tee log'":    1,
		`test "$(echo sh -c 'a | cat')" = 'sh -c a | cat'`: 0,
		"! false | grep error":                             0,
		"echo fine | grep error | cat":                     0,
		"false | wc -l":                                    0,
		"x=$(false | tail -1)":                             0,
		"cat <<EOF | tee log\ntext\nEOF":                   0,
	} {
		got, err := Check{Run: run}.Exec(t.Context(), proc.Cmd{Dir: t.TempDir()}, 0)
		if err != nil || got.ExitCode != want || want == 3 && run[0] == '(' && got.Output != "no" {
			t.Errorf("%s: %+v, %v; want exit code %d", run, got, err, want)
		}
	}
}

func TestExec(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	for name, c := range map[string]struct {
		check     Check
		limit     time.Duration
		want      Result
		wantInLog string
	}{
		"passes":      {Check{Run: `echo "$CI $OWN"`}, 0, Result{Passed: true}, "true kept"},
		"fails":       {Check{Name: "unit", Run: "echo out; echo err >&2; exit 3"}, time.Hour, Result{ExitCode: 3, Output: "out\nerr"}, "err"},
		"no folder":   {Check{Run: "true", Dir: "api"}, 0, Result{ExitCode: 1, Output: "[ralph: the check's folder api does not exist]"}, ""},
		"own timeout": {Check{Run: "sleep 600", Timeout: time.Millisecond}, time.Hour, Result{TimedOut: true, Output: "[ralph: stopped after 1ms]"}, ""},
		"step limit":  {Check{Run: "sleep 600"}, time.Millisecond, Result{TimedOut: true, Output: "[ralph: stopped after 1ms]"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			base := proc.Cmd{Dir: t.TempDir(), Env: append(os.Environ(), "CI=false", "OWN=kept"), Stdout: &log}
			got, err := c.check.Exec(t.Context(), base, c.limit)
			c.want.Dir = c.check.Dir
			c.want.Name, c.want.Run, c.want.Duration = c.check.Label(), c.check.Command(), got.Duration
			if got.TimedOut {
				c.want.ExitCode = got.ExitCode
			}
			if err != nil || got != c.want || !strings.Contains(log.String(), c.wantInLog) {
				t.Errorf("Exec = %+v, %v, with log %q\nwant %+v", got, err, &log, c.want)
			}
		})
	}
}

func TestExecCancelled(t *testing.T) {
	cause := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	if _, err := (Check{Run: "sleep 600"}).Exec(ctx, proc.Cmd{}, time.Hour); !errors.Is(err, cause) {
		t.Errorf("Exec: %v, want %v", err, cause)
	}
}

func TestComplaints(t *testing.T) {
	read := func(root, text string) Complaints {
		var output transcript
		fmt.Fprint(&output, strings.ReplaceAll(text, "ROOT", root))
		return output.complaints(root)
	}
	const before = "ROOT/a.go:3:1: x is unused\n 3 | x := 1\nlinted in 0.4s\n1 problem\n"
	for after, want := range map[string][]string{
		"\x1b[1mROOT/a.go:17:9: x is unused\x1b[0m\r\n17 | x := y\nlinted in 1.25s\n1 problem\n": nil,
		before + "looking at b.go\n":                     nil,
		before + "b.go:1:1: y is unused\n2 problems\n":   {"b.go:1:1: y is unused"},
		before + "ROOT/a.go:9:1: x is unused\n":          {"./a.go:9:1: x is unused"},
		before + strings.Repeat("more\n", maxCompared/4): {tooMany},
	} {
		if got := read("/room2", after).Since(read("/room1", before)); !slices.Equal(got, want) {
			t.Errorf("new in %.200q: %q, want %q", after, got, want)
		}
	}
	if got := read("", "a.go\nb.go\n").Since(read("", "a.go\n")); !slices.Equal(got, []string{"b.go"}) {
		t.Errorf("new in a list of files: %q", got)
	}
}

func digestOf(parts ...string) string {
	var d digest
	for _, part := range parts {
		fmt.Fprint(&d, part)
	}
	return d.finish()
}

func TestDigestKeepsFailuresFromTheMiddle(t *testing.T) {
	for _, failure := range []string{
		"    calc_test.go:9: got 4, want 3\n--- FAIL: TestAdd (0.00s)",
		"  ● sum › adds\n\n    Expected: 3\n    Received: 4",
		">       assert total == 3\nE       assert 4 == 3",
		"thread 'adds' panicked at src/lib.rs:9:5:\n  left: 4",
		"src/a.ts(3,1): error TS2322: no",
		"not ok 7 - adds",
	} {
		for _, noise := range []string{"compiling a module\n", "level=error msg=retrying\n", "--- PASS: TestFAIL (0.00s)\n"} {
			flood := strings.Repeat(noise, 1000)
			got := digestOf("first\n", flood, failure+"\n", flood, "last")
			if len(got) > maxOutput || !strings.HasPrefix(got, "first\n") || !strings.Contains(got, failure) ||
				!strings.HasSuffix(got, "\nlast") {
				t.Errorf("digest of %q amid %q has %d bytes:\n%s", failure, noise, len(got), excerpt.Of(got, 600))
			}
		}
	}
}

func TestDigestIsPlainText(t *testing.T) {
	if got, want := digestOf("\x1b[3", "1mred\x1b[0m\r\n10%\r100%\n\x00bad \xff"), "red\n100%\nbad \uFFFD"; got != want {
		t.Errorf("digest = %q, want %q", got, want)
	}
}

func TestDigestKeepsBothEndsOfALongLine(t *testing.T) {
	got := digestOf("start", strings.Repeat(".", 1<<20), "FAIL: the end\n")
	if len(got) > 2*maxLine || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "FAIL: the end") {
		t.Errorf("digest = %.1000q", got)
	}
}

func TestDigestIsBounded(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "FAIL x\n", "error\n", "é", "plain line\n", strings.Repeat("é", 300) + "\n"})
	rapid.Check(t, func(t *rapid.T) {
		var d digest
		for _, p := range rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces") {
			fmt.Fprint(&d, strings.Repeat(p, rapid.IntRange(1, 400).Draw(t, "times")))
		}
		held := len(render(d.kept)) + d.tailSize + len(d.partial)
		if got := d.finish(); len(got) > maxOutput || held > 3*maxOutput || !utf8.ValidString(got) {
			t.Fatalf("digest has %d bytes and held %d", len(got), held)
		}
	})
}

func BenchmarkDigest(b *testing.B) {
	chunk := []byte(strings.Repeat("2030-01-01T00:00:00Z info request served in 12ms\n", 1000))
	b.SetBytes(int64(len(chunk)))
	var d digest
	for b.Loop() {
		_, _ = d.Write(chunk)
	}
}
