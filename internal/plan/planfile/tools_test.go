package planfile_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
)

func listing(p *plan.Plan) string {
	var all []string
	for _, t := range p.Order() {
		all = append(all, t.ID+":"+string(t.Status))
	}
	return strings.Join(all, " ")
}

func TestOtherTools(t *testing.T) {
	const block = "<task type=\"auto\">\n<name>Task 1: a</name>\n</task>\n"
	for _, tt := range []struct {
		name, path string
		files      tree
		want       string
		prompt     string // is in the text of the first open task
		changed    tree   // by marking that task; each is a part of the file
	}{
		{
			name: "Task Master", path: ".taskmaster",
			files: tree{
				".taskmaster/state.json":       "\ufeff" + `{"currentTag": "v2"}`,
				".taskmaster/tasks/tasks.json": `{"master": {"tasks": [{"id": 1, "status": "pending"}]}, "v2": {"tasks": [{"id": 7, "title": "a", "details": "Use a map", "status": "pending"}]}}`,
			},
			want: "7:open", prompt: "Use a map", changed: tree{".taskmaster/tasks/tasks.json": `map", "status": "done"`},
		},
		{
			name: "GSD", path: ".planning",
			files: tree{
				".planning/phases/02-a/02-01-PLAN.md": "---\nwave: 2\n---\n" + block, ".planning/phases/02-a/02-02-PLAN.md": "---\nwave: 1\n---\n" + block,
				".planning/phases/02-a/02-02-SUMMARY.md": "", ".planning/phases/02.1-b/02.1-01-PLAN.md": "<objective>\nb\n</objective>",
			},
			want: "02-02.1:done 02-01.1:open 02.1-01:open", prompt: "<name>Task 1: a",
			changed: tree{".planning/phases/02-a/02-01-PLAN.md": `status="done"`, ".planning/phases/02-a/02-01-SUMMARY.md": "- a\n"},
		},
		{
			name: "one GSD plan", path: "PLAN.md", files: tree{"PLAN.md": "<objective>Ship</objective>\n" + block + "- [ ] b", "SUMMARY.md": "A book"},
			want: "1:open", prompt: "Ship", changed: tree{"PLAN.md": "- [x] b"},
		},
		{
			name: "Backlog.md", path: "backlog/tasks",
			files: tree{
				"backlog/config.yml":              "project_name: Shop\n## Board\nstatuses:\n  - Offen\n  - Implemented\n  - Fertig\ntask_prefix: shop\n",
				"backlog/completed/shop-9 - z.md": "",
				"backlog/tasks/shop-1 - a.md":     "---\nid: SHOP-1\nstatus: Implemented\n---\n",
				"backlog/tasks/shop-1.1 - b.md":   "---\nid: SHOP-1.1\nstatus: Offen\nparent_task_id: task-1\ndependencies: [task-9, task-002]\n---\nUse a map",
				"backlog/tasks/shop-2 - c [x].md": "---\nid: SHOP-2\nstatus: fertig\n---\n",
				"backlog/tasks/readme.md":         "",
			},
			want: "SHOP-1.1:open SHOP-1:open SHOP-2:done", prompt: "Use a map", changed: tree{"backlog/tasks/shop-1.1 - b.md": "status: Fertig\n"},
		},
		{
			name: "BMAD story", path: "docs/sprint-status.yaml",
			files: tree{
				"docs/sprint-status.yaml": "story_location: \"{project-root}/work\"\ndevelopment_status:\n  1-1-a: ready-for-dev\n",
				"work/1-1-a.md":           "# Story 1.1: A\n\nStatus: ready-for-dev\n\nUse a map",
			},
			want: "1-1-a:open", prompt: "Use a map", changed: tree{"docs/sprint-status.yaml": "1-1-a: done", "work/1-1-a.md": "Status: done\n"},
		},
		{
			name: "BMAD outline", path: "out/implementation-artifacts",
			files: tree{
				"out/implementation-artifacts/sprint-status.yaml": "development_status:\n  1-1-a: backlog\n",
				"out/planning-artifacts/epics.md":                 "## Epic 1: E\nGoal\n### Story 1.1: A\nUse a map\n### Story 1.10: B\n",
			},
			want: "1-1-a:open", prompt: "Use a map## Epic 1: E\nGoal", changed: tree{"out/implementation-artifacts/sprint-status.yaml": "1-1-a: done"},
		},
		{
			name: "OpenSpec", path: "openspec/changes/a", files: tree{"openspec/changes/a/tasks.md": "## 1. A\n- [ ] 1.1 a\n"},
			want: "1.1:open", prompt: "`proposal.md`", changed: tree{"openspec/changes/a/tasks.md": "- [x] 1.1"},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			root := tt.files.write(t, t.TempDir())
			p := mustOpen(t, root, tt.path, planfile.Options{})
			if got := listing(p); got != tt.want || p.Refusal() != nil {
				t.Fatalf("got %q, want %q; refusal: %v", got, tt.want, p.Refusal())
			}
			order := p.Order()
			task := order[slices.IndexFunc(order, func(t plan.Task) bool { return t.Status == plan.Open })]
			if text := task.Description + task.Body + task.Context; !strings.Contains(text, tt.prompt) {
				t.Errorf("the task says %q, without %q", text, tt.prompt)
			}
			marked, err := p.Mark(task.Key)
			if err != nil {
				t.Fatal(err)
			}
			changed := marked.Files.Since(p.Files)
			if got, want := slices.Sorted(maps.Keys(changed)), slices.Sorted(maps.Keys(tt.changed)); !slices.Equal(got, want) {
				t.Errorf("marking changed %q, want %q", got, want)
			}
			for name, data := range changed {
				matches := slices.ContainsFunc(p.Globs(), func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
				if !strings.Contains(string(data), tt.changed[name]) || !p.Owns(name) || !matches {
					t.Errorf("%s holds %q, want %q; owned %v, matched %v", name, data, tt.changed[name], p.Owns(name), matches)
				}
			}
			added, err := marked.Add(plan.NewTask{Title: "More"})
			if err != nil {
				t.Fatal(err)
			}
			for name, data := range added.Plan.Files.Since(p.Files) {
				tree{name: string(data)}.write(t, root)
			}
			kept, err := planfile.Parse(root, p.Path, added.Plan.Files)
			if err != nil {
				t.Fatal(err)
			}
			if onDisk := listing(mustOpen(t, root, tt.path, planfile.Options{})); onDisk != listing(added.Plan) ||
				onDisk != listing(kept) {
				t.Errorf("on disk %q, from a copy %q, want %q", onDisk, listing(kept), listing(added.Plan))
			}
		})
	}
}

func TestSettingsThatCannotBeRead(t *testing.T) {
	for want, files := range map[string]tree{
		`no tag "gone", only master`: {".taskmaster/state.json": `{"currentTag": "gone"}`, ".taskmaster/tasks/tasks.json": `{"master": {"tasks": []}}`},
		"state.json: unexpected end": {".taskmaster/state.json": "{", ".taskmaster/tasks/tasks.json": `{"master": {"tasks": []}}`},
		"statuses cannot be read":    {"backlog/config.yml": "project_name: a\rstatuses: [A, B]\r"},
	} {
		root := files.write(t, t.TempDir())
		name, err := planfile.Locate(root, ".")
		if err == nil {
			_, err = planfile.Open(root, name, planfile.Options{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
