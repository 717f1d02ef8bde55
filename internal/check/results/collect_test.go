package results

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// These follow the formats that Surefire and Gradle document.
const (
	surefire = `<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="calc.SumTest" tests="5">
  <properties><property name="java.version" value="17"/></properties>
  <testcase name="adds" classname="calc.SumTest"><system-out><![CDATA[` + "\x1b[1m" + `<failure/>]]></system-out></testcase>
  <testcase name="carries" classname="calc.SumTest"><failure message="&amp#27; 4">trace</failure><rerunFailure/></testcase>
  <testcase name="throws" classname="calc.SumTest"><error type="java.lang.Error"/></testcase>
  <testcase name="later" classname="calc.SumTest"><skipped/></testcase>
  <testcase name="retried" classname="calc.SumTest"><flakyFailure><stackTrace>x</stackTrace></flakyFailure></testcase>
</testsuite>`
	gradle = `<testsuite name="app.AppTest">
  <testcase name="starts()" classname="app.AppTest"><failure/></testcase>
  <testcase name="starts()" classname="app.AppTest"/>
</testsuite>`
)

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// collect returns the results of a check that writes the files.
func collect(t testing.TB, o Options, succeeded bool, files map[string]string) *Set {
	t.Helper()
	o.Scratch = t.TempDir()
	c, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		write(t, o.Dir, name, text)
	}
	return c.Finish(succeeded)
}

func summary(s *Set) string {
	return fmt.Sprint(s.With(Passed), s.With(Failed), s.With(Skipped), s.Problem)
}

func TestMavenAndGradle(t *testing.T) {
	dir := t.TempDir()
	const stale = "old/build/test-results/test/TEST-old.xml"
	write(t, dir, stale, gradle)
	got := collect(t, Options{Dir: dir, Command: "./gradlew test"}, true, map[string]string{
		"core/target/surefire-reports/TEST-calc.SumTest.xml": surefire,
		"app/build/test-results/test/TEST-app.AppTest.xml":   gradle,
		"target/it/a/target/surefire-reports/TEST-x.xml":     "not read",
	})
	const want = "[app.AppTest: starts() calc.SumTest: adds calc.SumTest: retried] " +
		"[calc.SumTest: carries calc.SumTest: throws] [calc.SumTest: later]"
	if summary(got) != want {
		t.Errorf("results = %s\nwant %s", summary(got), want)
	}
	if _, err := os.Stat(filepath.Join(dir, stale)); err == nil {
		t.Error("an earlier report is still there, so Gradle would run no tests")
	}
}

func TestANamedReport(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		`<?xml version="1.0" encoding="UTF-16"?>` + gradle)
	const failed = "[] [app.AppTest: starts()] []"
	for name, c := range map[string]struct{ text, want string }{
		"plain":      {gradle, failed},
		"BOM, CRLF":  {"\ufeff\r\n" + strings.ReplaceAll(gradle, "\n", "\r\n"), failed},
		"UTF-16":     {utf16, failed},
		"no class":   {`<testsuites><testsuite name="s"><testcase name="a" status="notrun"/></testsuite></testsuites>`, "[] [] [s: a]"},
		"cut short":  {gradle[:60], "read out/a.xml: XML syntax error"},
		"other XML":  {"<project/>", "it is not JUnit XML"},
		"bottomless": {strings.Repeat("<testsuite>", 200), "nested too deeply"},
	} {
		dir := t.TempDir()
		write(t, dir, "out/stale.xml", surefire)
		got := collect(t, Options{Dir: dir, Report: "./out/*.xml"}, false, map[string]string{"out/a.xml": c.text})
		if !strings.Contains(summary(got), c.want) || got.Problem != "" && !got.Empty() {
			t.Errorf("%s: results = %s, want %s", name, summary(got), c.want)
		}
	}
}

func TestAReportPastTheLimitIsNotRead(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.xml", gradle)
	if err := os.Truncate(filepath.Join(dir, "a.xml"), maxReport+1); err != nil {
		t.Fatal(err)
	}
	err := reports{dir: dir, pattern: "a.xml", before: map[string]time.Time{}}.read(&Set{})
	if err == nil || !strings.Contains(err.Error(), "larger than 64 MiB") {
		t.Errorf("read: %v", err)
	}
}

func TestGoCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"test ./...":                        "go test -json -count=1 ./...",
		"test -race -run X ./a ./b -update": "go test -json -count=1 ./a ./b -race -run X -update",
		"-C api test -count 3 . -args -v x": "go -C api test -json . -count 3 -args -v x",
		"test -C api -tags=e2e":             "go test -C api -json -count=1 -tags=e2e",
		"test -c ./a":                       "",
		"test -bench=. ./...":               "",
	} {
		got := ""
		if parsed, ok := parseGoTest(strings.Fields(line), "-trimpath"); ok {
			got = strings.Join(parsed.args(), " ")
		}
		if got != want {
			t.Errorf("go %s becomes %q, want %q", line, got, want)
		}
	}
}

func TestAGoTestThatNeverEndsHasFailed(t *testing.T) {
	var printed, records bytes.Buffer
	events := newGoEvents(goTestLine{packages: []string{"."}}, &printed, io.Discard, &records)
	fmt.Fprint(events, `{"Action":"run","Package":"p","Test":"TestHangs"}
{"Action":"output","Package":"p","Test":"TestHangs","Output":"panic: test timed out\n"}
{"Action":"output","Package":"p","Output":"FAIL\tp\t1s\n"}
{"Action":"fail","Package":"p"}`)
	events.finish()
	var s Set
	if err := s.readLines(&records); err != nil || summary(&s) != "[] [p: TestHangs] []" {
		t.Errorf("results = %s, %v", summary(&s), err)
	}
	if want := "panic: test timed out\nFAIL\tp\t1s\n"; printed.String() != want {
		t.Errorf("printed %q, want %q", &printed, want)
	}
}

// However a report is damaged, it gives no failure that it did not hold.
func TestDamagedReports(t *testing.T) {
	var whole Set
	if err := whole.readJUnit(strings.NewReader(surefire)); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		var s Set
		err := s.readJUnit(strings.NewReader(surefire[:rapid.IntRange(0, len(surefire)-1).Draw(t, "cut")]))
		invented := slices.ContainsFunc(s.With(Failed), func(test Test) bool { return whole.Status(test) != Failed })
		if err == nil || invented {
			t.Fatalf("results = %s, %v", summary(&s), err)
		}
	})
}
