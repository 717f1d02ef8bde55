package planfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
)

const (
	open     = `[{"title": "a", "passes": false}]`
	finished = `[{"title": "a", "passes": true}]`
)

type tree map[string]string

func (files tree) write(t testing.TB, root string) string {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func mustOpen(t testing.TB, root, name string, options planfile.Options) *plan.Plan {
	t.Helper()
	p, err := planfile.Open(root, name, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFind(t *testing.T) {
	for _, tt := range []struct {
		name, cwd string
		files     tree
		want      string
	}{
		{"nothing", ".", tree{"TODO.md": "prose", "specs/a.md": ""}, planfile.ErrNone.Error()},
		{"from a subfolder", "src", tree{"src/a": "", "scripts/ralph/PRD.json": open}, "scripts/ralph/PRD.json"},
		{"in the subfolder", "src", tree{"src/prd.json": open, "prd.json": finished}, "src/prd.json"},
		{"all finished", ".", tree{"prd.json": finished, "plans/prd.json": finished}, "prd.json"},
		{"broken", ".", tree{"prd.json": finished, "plans/prd.json": "{"}, "plans/prd.json"},
		{"several", ".", tree{"prd.json": open, "ralph/prd.json": open}, "several unfinished plans: prd.json, ralph/prd.json; choose one with --plan"},
		{"JSON first", ".", tree{"prd.json": finished, "specs/0001-a.md": ""}, "prd.json"},
		{"task folder", ".", tree{"docs/specs/001-a/tasks/TASK-1.md": "", "PRD.md": "- [ ] a"}, "docs/specs/001-a"},
		{"spec folder", ".", tree{"docs/tasks/0001-a.md": ""}, "docs/tasks"},
		{"OpenSpec", ".", tree{"openspec/changes/a/tasks.md": "- [ ] 1.1 a", "openspec/changes/archive/b/tasks.md": "- [ ] b"}, "openspec/changes/a/tasks.md"},
		{"Task Master", ".", tree{".taskmaster/tasks/tasks.json": `{"master": {"tasks": []}}`}, ".taskmaster/tasks/tasks.json"},
		{"GSD", ".", tree{".planning/phases/01-a/01-01-PLAN.md": "<task></task>"}, ".planning/phases"},
		{"Backlog.md", ".", tree{".backlog/tasks/task-1 - a.md": ""}, ".backlog"},
		{"Backlog.md elsewhere", ".", tree{"backlog.config.yml": "backlog_directory: pm/Board", "pm/Board/tasks/x-1 - a.md": ""}, "pm/Board"},
		{"BMAD", ".", tree{"docs/sprint-artifacts/sprint-status.yaml": "development_status:\n  1-1-a: backlog"}, "docs/sprint-artifacts/sprint-status.yaml"},
		{"ralphy", ".", tree{"tasks.yaml": "tasks:\n- title: a"}, "tasks.yaml"},
		{"only the names of plans", ".", tree{"tasks.yml": "- name: a play", "backlog/a.go": "", "PRD.md": "| Need | Status |"}, planfile.ErrNone.Error()},
		{"a fault, and a finished plan", ".", tree{"PLAN.md": "- [x] a\n```\n- [ ] b", "TASKS.md": "- [x] a", "PRD.md": "- [x] a"}, "PLAN.md"},
		{
			"a fault, and an open plan", ".",
			tree{"PLAN.md": "```\n- [ ] b", "TODO.md": "- [ ] a"},
			"read plan PLAN.md: line 1: this code block is never closed, and hides the tasks after it; close it\n" +
				"several unfinished plans: PLAN.md, TODO.md; choose one with --plan",
		},
		{"Markdown", ".", tree{"PRD.md": "prose", "specs/001-a/tasks.md": "- [ ] T001 a"}, "specs/001-a/tasks.md"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			root := tt.files.write(t, t.TempDir())
			for _, cwd := range []string{tt.cwd, filepath.Join(root, tt.cwd)} {
				got, err := planfile.Locate(root, cwd)
				if _, findErr := planfile.Find(root, cwd, planfile.Options{}); errors.Is(findErr, planfile.ErrNone) {
					err = findErr
				}
				if err != nil {
					got = err.Error()
				}
				if got != tt.want {
					t.Errorf("from %s: got %q, want %q", cwd, got, tt.want)
				}
			}
		})
	}
}

// A folder is listed in batches, in no order.
func TestOneTaskAmongManyFiles(t *testing.T) {
	files := tree{"s/tasks/TASK-1.md": ""}
	for i := range 500 {
		files[fmt.Sprint("s/tasks/note-", i)] = ""
	}
	if p := mustOpen(t, files.write(t, t.TempDir()), "s", planfile.Options{}); len(p.Tasks) != 1 {
		t.Errorf("got %d tasks, want 1", len(p.Tasks))
	}
}

func TestOpenRefuses(t *testing.T) {
	root := tree{"big.json": "", "empty/a": ""}.write(t, t.TempDir())
	if err := os.Truncate(filepath.Join(root, "big.json"), plan.MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"big.json": "larger than 32 MB", "empty": "holds no", "gone.json": "no such file"} {
		_, err := planfile.Open(root, name, planfile.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, fs.ErrNotExist) != (name == "gone.json") {
			t.Errorf("%s: error %v, want %q", name, err, want)
		}
	}
}

func TestTaskFolder(t *testing.T) {
	root := tree{
		"s[1]/tasks/TASK-10.md": "", "s[1]/tasks/TASK-2.md": "", "s[1]/tasks/TASK-2--review.md": "",
		"s[1]/_ralph_loop/fix_plan.json": `{"state": "choose_task", "completed_tasks": ["TASK-2"]}`,
	}.write(t, t.TempDir())
	p := mustOpen(t, root, "s[1]/tasks/", planfile.Options{})
	tree{"s[1]/tasks/TASK-11-code-review.md": "", "s[1]/tasks/TASK-10-review.md": ""}.write(t, root)
	files, err := planfile.Load(root, p)
	if err == nil {
		p, err = p.Reread(files)
	}
	if err != nil {
		t.Fatal(err)
	}
	got := []string{p.Dir}
	for _, task := range p.Tasks {
		got = append(got, task.ID+":"+string(task.Status))
	}
	if want := "s[1] TASK-2:done TASK-10:open TASK-11:open"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for name, want := range map[string]bool{
		"tasks/TASK-2.md": true, "tasks/task-99-view.md": true, "tasks/TASK-11-code-review.md": true,
		"tasks/TASK-2--review.md": false, "tasks/TASK-10-review.md": false, "_ralph_loop/fix_plan.json": false,
	} {
		matches := slices.ContainsFunc(
			p.Globs(), func(glob string) bool { return doublestar.MatchUnvalidated(glob, "s[1]/"+name) },
		)
		if owns := p.Owns("s[1]/" + name); owns != want || matches != want {
			t.Errorf("%s: owned %v, matched %v, want %v", name, owns, matches, want)
		}
	}
}

func TestDoneList(t *testing.T) {
	for _, tt := range []struct{ dir, existing, option, want string }{
		{"docs/tasks", "a", "", "docs/done.md"},
		{"docs/tasks", "docs/tasks/done.md", "", "docs/tasks/done.md"},
		{"specs", "a", "", "specs/done.md"},
		{"specs", "DONE.md", "", "DONE.md"},
		{"specs", "specs/done.md", "log/finished.md", "log/finished.md"},
	} {
		root := tree{tt.dir + "/0001-a.md": "", tt.existing: ""}.write(t, t.TempDir())
		p, err := mustOpen(t, root, tt.dir, planfile.Options{DonePath: tt.option}).Mark("0001-a")
		if err != nil {
			t.Fatal(err)
		}
		if got := string(p.Files[tt.want]); got != "- "+tt.dir+"/0001-a.md\n" {
			t.Errorf("%+v: the list holds %q", tt, got)
		}
	}
}

func TestAFileThatLooksLikeATaskIsNotPassedOver(t *testing.T) {
	for stray, files := range map[string]tree{
		"TASK_002.md":   {"p/tasks/TASK-001.md": "", "p/tasks/TASK_002.md": "", "p/tasks/task_list.md": ""},
		"01-02-plan.md": {"p/01-01-PLAN.md": "<task></task>", "p/01-02-plan.md": "<task></task>"},
	} {
		_, err := planfile.Open(files.write(t, t.TempDir()), "p", planfile.Options{})
		if err == nil || !strings.Contains(err.Error(), stray+" would be passed over") {
			t.Errorf("%s: %v", stray, err)
		}
	}
}
