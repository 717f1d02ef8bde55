package plan_test

import (
	"cmp"
	"strings"
	"testing"

	"ralph/internal/plan"
)

func TestReconcile(t *testing.T) {
	const (
		a     = `{"id": "A", "title": "a", "passes": false}`
		b     = `{"id": "B", "title": "b", "passes": false}`
		c     = `{"id": "C", "title": "c", "passes": false}`
		given = "[" + a + ", " + b + "]"
	)
	done := func(text string) string { return strings.ReplaceAll(text, "false", "true") }
	tests := []struct {
		name, file, given string
		now               string // if the user has edited it meanwhile
		left, want        string // want is the true plan unless given
		claimed           bool
		added, reverted   string
	}{
		{name: "untouched", left: given},
		{name: "reformatted", left: "[\n" + a + ",\n" + b + "\n]"},
		{name: "own mark", left: "[" + done(a) + ", " + b + "]", claimed: true},
		{name: "every mark", left: done(given), claimed: true, reverted: "marked other tasks done (B)"},
		{
			name: "cancelled", left: strings.Replace(given, "false", `"skipped"`, 1),
			reverted: "changed the status of tasks (A)",
		},
		{name: "dropped", left: "[" + a + "]", reverted: "dropped tasks (B)"},
		{name: "rewritten", left: strings.Replace(given, `"a"`, `"easier"`, 1), reverted: "rewrote tasks (A)"},
		{name: "emptied", left: "[]", reverted: "emptied the plan"},
		{name: "broken", left: "[", reverted: "broke the plan"},
		{name: "replaced", left: "[" + c + "]", reverted: "dropped tasks (A, B)"},
		{
			name: "notes", left: strings.ReplaceAll(given, "}", `, "notes": "n"}`), reverted: "notes of other tasks (B)",
			want: strings.Replace(given, "}", `, "notes": "n"}`, 1),
		},
		{
			name:     "added beside the user's edit",
			now:      "[" + a + ", " + done(b) + "]",
			left:     "[" + a + ", " + b + ", " + done(c) + `, {"id": "D"}]`,
			want:     "[" + a + ", " + done(b) + ", " + c + "]",
			added:    "C",
			reverted: "more tasks than a run allows (D)",
		},
		{name: "added twice", left: "[" + a + ", " + b + ", " + b + "]", reverted: "already has (B)"},
		{
			name: "added to an undeclared plan", left: "[" + a + `, {"id": "C", "dependsOn": []}, ` + b + "]",
			want: "[" + a + `,{"id": "C", "dependsOn": null}, ` + b + "]", added: "C",
		},
		{
			name: "added a cycle", given: `[{"id": "A", "deps": []}]`,
			left: `[{"id": "A", "deps": []}, {"id": "C", "deps": ["C"]}]`, reverted: "do not fit the plan (C)",
		},
		{
			name: "box reworded", file: "p.md", given: "- [ ] a\n- [ ] b\n", left: "- [x] a (done)\n- [ ] b\n",
			claimed: true, reverted: "rewrote tasks (1)",
		},
		{
			name: "box added", file: "p.md", given: "- [ ] a\r\n- [ ] b", left: "- [x] a\n- [x] c\n- [ ] b",
			want: "- [ ] a\r\n- [ ] c\r\n- [ ] b", claimed: true, added: "2",
		},
		{
			name: "some boxes of a section", file: "p.md", given: "## Task 1\n- [ ] a\n- [ ] b\n",
			left: "## Task 1\n- [x] a\n- [ ] b\n",
		},
		{
			name: "task file", file: taskFile, given: "---\nstatus: pending\n---\n- [ ] a\n",
			left: "---\nstatus: implemented\nimplemented_date: 2026-01-02\n---\n- [x] a\n", claimed: true,
		},
		{
			name: "done list", file: doneFile, given: "\n", left: "- 0001-a.md\n- 0002-b c.md\n", claimed: true,
			reverted: "marked other tasks done (0002-b c)",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			file, text := cmp.Or(tt.file, "p.json"), cmp.Or(tt.given, given)
			start, now := mustRead(t, file, text), cmp.Or(tt.now, text)
			r := mustRead(t, file, now).Reconcile(start, start.Files.With(file, []byte(tt.left)), start.Tasks[0].Key, 1)
			equal(t, string(r.Plan.Files[file]), cmp.Or(tt.want, now))
			equal(t, r.Claimed, tt.claimed)
			equal(t, strings.Join(r.Added, " "), tt.added)
			if got := strings.Join(r.Reverted, "\n"); !strings.Contains(got, tt.reverted) || strings.Contains(got, "\n") ||
				tt.reverted == "" && got != "" {
				t.Errorf("reverted %q, want only %q", got, tt.reverted)
			}
		})
	}
}

func TestReconcileNewTaskFile(t *testing.T) {
	p := mustRead(t, taskFile, "# a")
	left := p.Files.With("s/tasks/TASK-2.md", []byte("---\nstatus: done\n---\n")).
		With("s/tasks/TASK-1--review.md", []byte("ok"))
	r := p.Reconcile(p, left, "TASK-1", 5)
	equal(t, r.Plan.Files, plan.Files{taskFile: []byte("# a"), "s/tasks/TASK-2.md": []byte("---\nstatus: pending\n---\n")})
	equal(t, r.Added, []string{"TASK-2"})
}
