package memory

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"ralph/internal/file/textfile"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

const sample = `# Ralph Progress Log
Started: Wed Jan  2 12:00:00 UTC 2030

## Codebase Patterns
- Money is in cents

---

## 2030-01-02 12:00 - US-001 - Add login
Thread: https://ampcode.com/threads/T-1
- Agent: amp
- Files changed: a.go, b.go
- Checks passed: go test ./...
- Learnings:
  - Sessions expire
---
`

var login = Entry{
	Time: noon, TaskID: "US-001", Title: "Add login", Files: []string{"a.go", "b.go"}, Checks: []string{"go test ./..."},
	Agent: "amp", Session: "T-1", Notes: Notes{Text: "- Sessions expire", Patterns: []string{"Money is in cents"}},
}

func TestAppend(t *testing.T) {
	for _, start := range [][]byte{nil, []byte(header(noon, nil)), []byte(sample)} {
		if diff := cmp.Diff(sample, string(Append(start, login))); diff != "" {
			t.Errorf("Append to %q:\n%s", start, diff)
		}
	}
}

func TestAppendPlacesPatterns(t *testing.T) {
	e := Entry{Time: noon, TaskID: "2", Notes: Notes{Patterns: []string{"OLD  one.", "New", "new"}}}
	for start, want := range map[string]string{
		"## Codebase Patterns\n- old\n  one\n\n## US-001\n- x":     "## Codebase Patterns\n- old\n  one\n- New\n\n## US-001\n- x\n",
		"## US-001\n---\n### codebase patterns:\n* old one\n---\n": "## US-001\n---\n### codebase patterns:\n* old one\n- New\n---\n",
		"# Ralph Progress Log\nStarted: x\n---\n## US-001\n":       "# Ralph Progress Log\nStarted: x\n---\n\n## Codebase Patterns\n- OLD one.\n- New\n\n---\n## US-001\n",
		"```\n## Codebase Patterns\n```\n":                         "## Codebase Patterns\n- OLD one.\n- New\n\n---\n```\n## Codebase Patterns\n```\n",
	} {
		if diff := cmp.Diff(want+"\n## 2030-01-02 12:00 - 2\n---\n", string(Append([]byte(start), e))); diff != "" {
			t.Errorf("Append to %q:\n%s", start, diff)
		}
	}
}

func TestEncodingsAreKept(t *testing.T) {
	next := Entry{Time: noon, Title: "Café", Notes: Notes{Patterns: []string{"Añadir"}}}
	for _, mark := range []string{"", "\xef\xbb\xbf", "\xff\xfe"} {
		saved := func(text []byte) []byte {
			return textfile.EncodeLike([]byte(mark), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))
		}
		plain := []byte(sample)
		if got := Append(saved(plain), next); !bytes.Equal(got, saved(Append(plain, next))) {
			t.Errorf("mark %q: Append = %q", mark, got)
		}
		if got := Restart(saved(plain), noon); !bytes.Equal(got, saved(Restart(plain, noon))) {
			t.Errorf("mark %q: Restart = %q", mark, got)
		}
		if got := Added(plain, saved(plain)); !got.IsZero() {
			t.Errorf("mark %q: Added = %q", mark, got)
		}
	}
}

func TestAdded(t *testing.T) {
	const entry = "## US-002\n- Learnings:\n  - Use the pool"
	for name, c := range map[string]struct {
		after string
		want  Notes
	}{
		"untouched": {sample, Notes{}},
		"deleted":   {"", Notes{}},
		"appended":  {sample + "\n" + entry + "\n---\n", Notes{Text: entry}},
		"prepended": {entry + "\n" + sample, Notes{Text: entry}},
		"truncated": {"# Progress Log\n" + entry, Notes{Text: entry}},
		"patterns":  {strings.Replace(sample, "cents\n", "cents\n- Times are\n  in UTC\n", 1), Notes{Patterns: []string{"Times are in UTC"}}},
		"second section": {
			sample + "## Codebase Patterns\n- Money is in cents\n- Ids are ULIDs\n" + entry,
			Notes{Text: entry, Patterns: []string{"Ids are ULIDs"}},
		},
	} {
		if diff := cmp.Diff(c.want, Added([]byte(sample), []byte(c.after))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestFromMessage(t *testing.T) {
	both := Notes{Text: "- One\n- Two parts", Patterns: []string{"Rule"}}
	for message, want := range map[string]Notes{
		"Done.\n\nLearnings:\n- One\n- Two\n  parts\n\nPatterns:\n- Rule\n\n<promise>DONE</promise>": both,
		"**Patterns:** Rule\r\n## Learnings\r\n\r\n1. One\r\n2. Two parts\r\nBye.\r\n- not one":      both,
		"Learnings: none\nPatterns:\n- (none)":                                                       {},
		"```\nLearnings:\n- quoted\n```\nThe patterns: all fine":                                     {},
	} {
		if diff := cmp.Diff(want, FromMessage(message)); diff != "" {
			t.Errorf("FromMessage(%q):\n%s", message, diff)
		}
	}
}

func TestMerge(t *testing.T) {
	got := Notes{Text: "- a", Patterns: []string{"p"}}.Merge(Notes{Text: "* A.\n- b", Patterns: []string{"P", "q"}})
	if diff := cmp.Diff(Notes{Text: "- a\n- b", Patterns: []string{"p", "q"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRestart(t *testing.T) {
	want, _, _ := strings.Cut(sample, "\n## 2030")
	if diff := cmp.Diff(want, string(Restart([]byte(sample), noon))); diff != "" {
		t.Error(diff)
	}
}

func TestCompact(t *testing.T) {
	var entries strings.Builder
	for i := range 100 {
		fmt.Fprintf(&entries, "## US-%03d\n%s- end %[1]d\n", i, strings.Repeat("- é note\n", 80))
	}
	const patterns = "## Codebase Patterns\n- Keep me\n"
	for name, log := range map[string]string{
		"patterns first":  patterns + entries.String(),
		"below a rule":    "# Progress Log\n---\n" + patterns + "---\n" + entries.String(),
		"last":            entries.String() + patterns,
		"windows endings": strings.ReplaceAll(patterns+entries.String(), "\n", "\r\n"),
	} {
		kept, did := Compact([]byte(log), "archive/"+ArchiveName(noon))
		text := strings.ReplaceAll(string(kept), "\r\n", "\n")
		_, rest, _ := strings.Cut(text, "archive/progress-20300102_120000.txt\n\n"+patterns+"\n---\n\n")
		if !did || len(kept) > keptTotal || !strings.HasPrefix(rest, "## US-") || !strings.HasSuffix(rest, "- end 99\n") {
			t.Errorf("%s: Compact = %d bytes, %v: %.300s", name, len(kept), did, kept)
		}
	}
	if kept, did := Compact([]byte(sample), "x"); did || string(kept) != sample {
		t.Errorf("a small log became %q", kept)
	}
}

func TestDigestOfALogWrittenNewestFirst(t *testing.T) {
	var log []byte
	for day := 28; day > 0; day-- {
		log = fmt.Appendf(log, "## [2029-12-%02d] - US-001\n%s\n", day, strings.Repeat("note ", 200))
	}
	_, recent := Digest(Append(log, login))
	if !strings.Contains(recent, "2029-12-28") || strings.Contains(recent, "2029-12-01") ||
		!strings.Contains(recent, "Add login") {
		t.Errorf("recent = %s", recent)
	}
}

func TestCompactWithoutStructure(t *testing.T) {
	for _, head := range []string{"", "## Codebase Patterns\n"} {
		kept, _ := Compact([]byte(head+strings.Repeat("a line of prose\n", 9000)+"the end\n"), "x")
		if len(kept) > compactAbove-(6<<10) || !bytes.Contains(kept, []byte("prose\nthe end\n")) {
			t.Errorf("head %q: kept %d bytes", head, len(kept))
		}
	}
}

func TestLongRunLevelsOff(t *testing.T) {
	var log []byte
	compactions, archives := 0, map[string]bool{}
	for i := range 100 {
		note := fmt.Sprintf("- task %d learned something\n", i)
		log = Append(
			log,
			Entry{
				Time: noon, TaskID: fmt.Sprint(i),
				Notes: Notes{Text: strings.Repeat(note, 200), Patterns: []string{fmt.Sprint("rule ", i)}},
			},
		)
		archive := ArchiveName(ArchiveTime(log, noon))
		if kept, did := Compact(log, archive); did {
			log, compactions, archives[archive] = kept, compactions+1, true
		}
		if patterns, recent := Digest(log); len(patterns) > promptPatterns || len(recent) > promptEntries ||
			!strings.Contains(recent, note) {
			t.Fatalf("task %d: digest has %d and %d bytes", i, len(patterns), len(recent))
		}
	}
	if got := len(parse(log).patterns()); got != 100 || compactions == 0 || compactions > 20 ||
		len(archives) != compactions {
		t.Errorf("%d patterns and %d archives after %d compactions", got, len(archives), compactions)
	}
}

// No text of an agent's can pass for the log's structure or swell an entry.
func TestEntriesStayWhole(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		piece := rapid.SampledFrom(
			[]string{
				"\n", "\r\n", "---\n", "```\n", "## Codebase Patterns\n", "## US-001\n", "- ", "é", "(x)",
				strings.Repeat("long ", 900),
			},
		)
		return strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(t, "pieces"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		log := []byte(header(noon, nil))
		for i := range 3 {
			e := Entry{
				Time:   noon,
				TaskID: fmt.Sprint(i),
				Title:  text.Draw(t, "title"),
				Files:  slices.Repeat([]string{text.Draw(t, "file")}, 50),
				Notes:  Notes{Text: text.Draw(t, "notes"), Patterns: []string{text.Draw(t, "pattern")}},
			}
			log = Append(log, e)
			entries := parse(log).entries()
			if len(entries) != i+1 || len(entries[i]) > 10<<10 || !bytes.Equal(Append(log, e), log) {
				t.Fatalf("%d entries after %d tasks:\n%s", len(entries), i+1, log)
			}
		}
	})
}

func TestEntrySaysWhatWasDoneAndLinksTheThread(t *testing.T) {
	const message = "Added login. **<promise>DONE</promise>**.\r\n```\ncode\n```\n## It works\nLearnings:\n- hash first\n\n" +
		"Commit: feat: log in\nSPEC_COMPLETE\n<promise>DONE</promise>"
	log := Append(nil, Entry{
		TaskID: "US-1", Title: "Log in", Agent: "amp", Session: "T-1", Files: []string{"a.go", "b.go"},
		Summary: []string{Summary(message, []string{"SPEC_COMPLETE"})},
	})
	const want = "Thread: https://ampcode.com/threads/T-1\n- Implemented: Added login. ## It works\n"
	if !strings.Contains(string(log), want) {
		t.Errorf("no %q in:\n%s", want, log)
	}
	if got := Changes(log)["US-1"]; !slices.Equal(got, []string{"a.go", "b.go"}) {
		t.Errorf("its files are %q", got)
	}
}
