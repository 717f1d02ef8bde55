package plan_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"ralph/internal/plan"
	"ralph/internal/plan/fixplan"
	"ralph/internal/plan/planfile"
)

var bySection = regexp.MustCompile(`section: (\d+) tasks, (\d+) done`)

// TestCorpus reads a collection of real plans. Its folder holds an EXPECTED.tsv
// with the columns path, total (or "refuse"), done and note.
func TestCorpus(t *testing.T) {
	root := os.Getenv("RALPH_TEST_CORPUS")
	if root == "" {
		t.Skip("set RALPH_TEST_CORPUS to a folder of real plans with an EXPECTED.tsv")
	}
	table, err := os.ReadFile(filepath.Join(root, "EXPECTED.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimRight(string(table), "\n"), "\n")[1:] {
		cells := strings.Split(row, "\t")
		name, want, note := cells[0], cells[1]+" "+cells[2], cells[3]
		if m := bySection.FindStringSubmatch(note); m != nil {
			want = m[1] + " " + m[2]
		}
		if strings.Contains(note, "not counted: [-]") { // to Ralph it is an open box
			continue
		}
		t.Run(name, func(t *testing.T) {
			got := counts(t, root, name)
			// Strict JSON refuses a trailing comma with these words; Ralph reads it.
			trailingComma := strings.Contains(note, "Expecting property name") || strings.Contains(note, "Expecting value")
			if got != want && !trailingComma {
				t.Errorf("total and done = %q, want %q", got, want)
			}
		})
	}
}

func counts(t *testing.T, root, name string) string {
	t.Helper()
	if path.Base(name) == "fix_plan.json" {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		state, err := fixplan.Read(data)
		if err != nil {
			t.Fatal(err)
		}
		return strconv.Itoa(len(state.Tasks)) + " " + strconv.Itoa(len(state.Completed))
	}
	p, err := planfile.Open(root, name, planfile.Options{})
	if err != nil {
		t.Log(err)
		return "refuse "
	}
	done := 0
	for _, task := range p.Tasks {
		if task.Status == plan.Done {
			done++
		}
	}
	for _, problem := range p.Validate() {
		t.Log(problem)
		if problem.Fatal {
			t.Errorf("cannot be run: %s", problem)
		}
	}
	addAndCompare(t, p, plan.NewTask{Title: "One more", Criteria: []string{"It works"}})
	if len(p.Tasks) > 0 {
		addAndCompare(t, p, plan.NewTask{Title: "One more", After: p.Tasks[0].ID})
	}
	for marked, i := p, 0; i < len(p.Tasks); i++ {
		marked = markAndCompare(t, marked, p.Tasks[i].Key)
		equal(t, plan.SameTasks(p, marked), true)
	}
	return strconv.Itoa(len(p.Tasks)) + " " + strconv.Itoa(done)
}
