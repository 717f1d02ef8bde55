package plan_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
)

// markAndCompare marks a task and holds the result to what every format promises.
func markAndCompare(t tester, p *plan.Plan, key string) *plan.Plan {
	t.Helper()
	marked, err := p.Mark(key)
	if err != nil {
		t.Fatalf("mark %q: %v", key, err)
	}
	fresh, err := p.Source.Read(marked.Files)
	if err != nil {
		t.Fatalf("read after marking %q: %v", key, err)
	}
	if !reflect.DeepEqual(fresh.Tasks, marked.Tasks) {
		t.Fatalf("marking %q differs from reading its files (-read +marked):\n%s", key, cmp.Diff(fresh.Tasks, marked.Tasks))
	}
	equal(t, len(marked.Tasks), len(p.Tasks))
	for i, want := range p.Tasks {
		got := marked.Tasks[i]
		if want.Line = got.Line; want.Key == key {
			want.Status, want.Body = plan.Done, got.Body
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("marking %q changed more than the mark:\n%s", key, cmp.Diff(want, got))
		}
	}
	if again, err := marked.Mark(key); err != nil || !again.Files.Equal(marked.Files) {
		t.Fatalf("marking %q twice changed the files (error %v)", key, err)
	}
	reopened, err := marked.Reopen(key)
	if err != nil {
		t.Fatalf("read after clearing the mark of %q: %v", key, err)
	}
	equal(t, len(reopened.Tasks), len(p.Tasks))
	for i, got := range reopened.Tasks {
		if want := p.Tasks[i]; got.Key != want.Key || got.Key == key && !got.Status.Runnable() ||
			got.Key != key && got.Status != want.Status {
			t.Fatalf("after clearing the mark of %q, task %q is %s", key, got.Key, got.Status)
		}
	}
	return marked
}

func TestMark(t *testing.T) {
	tests := []struct{ name, file, before, after string }{
		{
			"boolean", "p.json", `[{"title":"a <b> & \u00e9","passes" : false}]`,
			`[{"title":"a <b> & \u00e9","passes" : true}]`,
		},
		{
			"boolean beside a status", "p.json", `[{"name":"a","status":"todo","done":false}]`,
			`[{"name":"a","status":"todo","done":true}]`,
		},
		{"stray byte", "p.json", "\ufeff[{\"name\":\"\xe9\",\"done\":false}]", "\ufeff[{\"name\":\"\xe9\",\"done\":true}]"},
		{"number", "p.json", `[{"name":"a","done":0}]`, `[{"name":"a","done":1}]`},
		{"quoted", "p.json", `[{"name":"a","passes":"False"}]`, `[{"name":"a","passes":"True"}]`},
		{
			"the file's word", "p.json", `[{"id":1,"status":"open"},{"id":2,"status":"closed"}]`,
			`[{"id":1,"status":"closed"},{"id":2,"status":"closed"}]`,
		},
		{"the file's case", "p.json", `[{"id":1,"status":"TODO"}]`, `[{"id":1,"status":"DONE"}]`},
		{
			"the others' key", "p.json", `[{"id":1},{"id":2,"complete":false}]`,
			`[{"id":1,"complete":true},{"id":2,"complete":false}]`,
		},
		{"no mark", "p.json", "[{\r\n\t\"id\": 1\r\n}]", "[{\r\n\t\"id\": 1,\r\n\t\"passes\": true\r\n}]"},
		{"comment", "p.json", "[{\n  \"id\": 1 // passes\n}]", "[{\n  \"id\": 1, // passes\n  \"passes\": true\n}]"},
		{"trailing comma", "p.json", `[{ "id": 1, }]`, `[{ "id": 1, "passes": true, }]`},
		{"box", "p.md", "- [ ] a\r\n- [X] b", "- [X] a\r\n- [X] b"},
		{
			"mistyped boxes", "p.md", "## Task 1\n- [] a\n-[\u00a0] b\n- [ x] c\n## Task 2\n- [] d",
			"## Task 1\n- [x] a\n-[x] b\n- [ x] c\n## Task 2\n- [] d",
		},
		{
			"section", "p.md", "## Task 1\n- [ ] a\n- [ ] b\n## Task 2\n- [ ] c",
			"## Task 1\n- [x] a\n- [x] b\n## Task 2\n- [ ] c",
		},
		{"section without boxes", "p.md", "## Task 1: a\r\ntext", "## Task 1: a\r\nStatus: done\r\ntext"},
		{"status line", "p.md", "## US-1 a\n**Status**: To do\n", "## US-1 a\n**Status**: done\n"},
		{"blank line under the heading", "p.md", "## Task 1: a\n\ntext", "## Task 1: a\n\nStatus: done\n\ntext"},
		{
			"last child", "p.md", "- [-] a\n  - [ ] b\n    - [-] c\n  - [x] d\n  - [ ]* e\n",
			"- [x] a\n  - [x] b\n    - [x] c\n  - [x] d\n  - [ ]* e\n",
		},
		{"first child", "p.md", "- [ ] 2. a\n- [ ] 2.1 b\n- [ ] 2.2 c\n", "- [ ] 2. a\n- [x] 2.1 b\n- [ ] 2.2 c\n"},
		{
			"subtasks",
			"p.json",
			`[{"id":1,"status":"pending","subtasks":[{"id":1,"status":"review"},{"id":2,"status":"deferred"}]}]`,
			`[{"id":1,"status":"done","subtasks":[{"id":1,"status":"done"},{"id":2,"status":"deferred"}]}]`,
		},
		{
			"YAML without a mark", "p.yaml", "tasks:\r\n- title: a\r\n  description: |\r\n    # b\r\n\r\n# c\r\n- title: d",
			"tasks:\r\n- title: a\r\n  description: |\r\n    # b\r\n  completed: true\r\n\r\n# c\r\n- title: d",
		},
		{"empty YAML mark", "p.yaml", "tasks:\n- completed:\n  title: a\n", "tasks:\n- completed: true\n  title: a\n"},
		{
			"last story", "p.yaml", "development_status:\n  epic-1: backlog\n  1-1-a: review\n",
			"development_status:\n  epic-1: done\n  1-1-a: done\n",
		},
		{"last block", gsdFile, "<task>\n</task>\n- [ ] a", "<task status=\"done\">\n</task>\n- [x] a"},
		{"the project's word", backlogFile, "---\nstatus: 'Ready'\n---\n", "---\nstatus: It's live\n---\n"},
		{"list under a heading", doneFile, "# Done\n", "# Done\n\n- s/0001-a.md\n"},
		{"front matter", taskFile, "---\nstatus: 'pending' # why\n---\n", "---\nstatus: 'completed' # why\n---\n"},
		{"empty status", taskFile, "---\nstatus: \"\" # why\n---\n", "---\nstatus: completed # why\n---\n"},
		{"no status", taskFile, "---\r\nid: A\r\n---\r\n", "---\r\nid: A\r\nstatus: completed\r\n---\r\n"},
		{"no front matter", taskFile, "# a\n", "---\nstatus: completed\n---\n\n# a\n"},
		{
			"status below text", taskFile, "a\n\n---\nStatus: pending\n---\n",
			"---\nstatus: completed\n---\n\na\n\n---\nStatus: pending\n---\n",
		},
		{"new list", doneFile, "", "- s/0001-a.md\n"},
		{"open last line", doneFile, "# Done\r\n- x", "# Done\r\n- x\r\n- s/0001-a.md\r\n"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			p := mustRead(t, tt.file, tt.before)
			marked := markAndCompare(t, p, p.Tasks[0].Key)
			equal(t, string(marked.Files[tt.file]), tt.after)
			equal(t, marked.Tasks[0].Fingerprint(), p.Tasks[0].Fingerprint())
			equal(t, plan.SameTasks(p, marked), true)
		})
	}
}

// TestMarkChangesOnlyTheMark writes a plan from a list of marks, and expects
// marking to give the very bytes that writing it with that mark set gives.
func TestMarkChangesOnlyTheMark(t *testing.T) {
	formats := []struct{ file, head, task, tail, open, done string }{
		{
			"p.json", "{ // \"passes\": false\n\"userStories\": [\n",
			"\t{\"title\": %q, \"passes\": %s, \"x\": {\"passes\": false}},\n", "]}", "false", "true",
		},
		{"p.json", "[", `{"description":%q,"status":"%s"},`, `{"name":"z","status":"passed"}]`, "todo", "passed"},
		{"p.md", "# Plan\n```\n- [ ] code\n```\n", "* [%[2]s] %[1]q\n  - a criterion\n", "", " ", "x"},
		{"p.md", "", "### Task 1: %q\n\n- [%[2]s] one\n1. [%[2]s] two\n", "## Later\n- [ ] stray\n", " ", "x"},
		{"p.md", "- [ ] whole\n", "  - [%[2]s] %[1]q\n", "  - [ ] never done\n", "-", "x"},
		{"p.yaml", "tasks: # completed: false\n", "  - title: %q\n    completed: %s # é\n", "", "false", "true"},
		{"p.yaml", "tasks:\n", "- {title: %q, status: '%s'}\n", "", "pending", "done"},
		{
			gsdFile, "", "<task type=\"auto\"%[2]s>\n<done>%[1]x</done>\n</task>\n", "<task></task>\n- [ ] a\n", "",
			` status="done"`,
		},
		{taskFile, "---\n", "title: %q\nstatus: %s\n", "---\nstatus: pending\n", "pending", "completed"},
	}
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom(formats).Draw(t, "format")
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		bom := rapid.SampledFrom([]string{"", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}).Draw(t, "bom")
		titles := rapid.SliceOfN(rapid.StringMatching(`a[ -~é日😀]{0,12}`), 1, 6).Draw(t, "titles")
		if f.file == taskFile {
			titles = titles[:1]
		}
		marks := slices.Repeat([]string{f.open}, len(titles))
		write := func() []byte {
			var text strings.Builder
			for i, title := range titles {
				fmt.Fprintf(&text, f.task, title, marks[i])
			}
			return textfile.EncodeLike([]byte(bom), []byte(strings.ReplaceAll(f.head+text.String()+f.tail, "\n", newline)))
		}
		p := mustRead(t, f.file, string(write()))
		for _, i := range rapid.SliceOf(rapid.IntRange(0, len(titles)-1)).Draw(t, "marked") {
			p, marks[i] = markAndCompare(t, p, p.Tasks[i].Key), f.done
			if got, want := p.Files[f.file], write(); !bytes.Equal(got, want) {
				t.Fatalf("got  %q\nwant %q", got, want)
			}
		}
	})
}

func TestSetDependencies(t *testing.T) {
	p := mustRead(t, "p.json", `[{"id": 1, "blocked_by": [2]}, {"id": 2}, {"id": 3}]`)
	p, err := p.SetDependencies(map[string][]string{"1": nil, "3": {"1", "2"}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, string(p.Files["p.json"]), `[{"id": 1, "blocked_by": []}, {"id": 2}, {"id": 3, "blocked_by": [1, 2]}]`)
	if _, err := mustRead(t, "p.md", "- [ ] a").SetDependencies(nil); err == nil {
		t.Error("a checklist took dependencies")
	}
}

func TestReopenRestoresTheFile(t *testing.T) {
	for _, tt := range []struct{ file, text string }{
		{"p.json", `[{"id":1,"done":0},{"id":2,"passes":"False"},{"id":3,"status":"Todo"},{"id":4,"status":"Todo"}]`},
		{"p.json", `[{"id":1,"status":"pending","subtasks":[{"id":1,"status":"pending"}]}]`},
		{"p.md", "- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ]* 1.2 c\n- [x] 2. d\n  - [x] 2.1 e\n  - [ ]* 2.2 f\n"},
		{"p.md", "## Task 1: a\nStatus: In progress\n- [ ] b\n"},
		{"p.yaml", "tasks:\n- title: a\n  completed: false\n"},
		{"p.yaml", "development_status:\n  epic-1: in-progress\n  1-1-a: backlog\n  epic-1-retrospective: optional\n"},
		{gsdFile, "<task type=\"auto\">\n</task>\n- [ ] a"},
		{backlogFile, "---\nstatus: Ready\n---\n"},
	} {
		p := mustRead(t, tt.file, tt.text)
		for _, task := range p.Tasks {
			if task.Status == plan.Done {
				continue
			}
			reopened, err := markAndCompare(t, p, task.Key).Reopen(task.Key)
			if err != nil || !reopened.Files.Equal(p.Files) {
				t.Errorf("%q: after task %s it is %q (error %v)", tt.text, task.ID, reopened.Files, err)
			}
		}
	}
}

func TestSingle(t *testing.T) {
	p := plan.Single("PROMPT.md", "Prompt", "text")
	marked, err := p.Mark(p.Tasks[0].Key)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, outline(p)+" / "+outline(marked), "1 Prompt open / 1 Prompt done")
	equal(t, p.Owns("PROMPT.md"), false)
}
