package plan_test

import (
	"reflect"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/plan"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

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
	if !plan.SameTasks(p, marked) {
		t.Fatalf("marking %q changed the tasks:\n%s", key, cmp.Diff(p.Tasks, marked.Tasks))
	}
	for i, task := range marked.Tasks {
		want := p.Tasks[i].Status
		if task.Key == key {
			want = plan.Done
			if task.Fingerprint() != p.Tasks[i].Fingerprint() {
				t.Fatalf("marking %q changed its fingerprint", key)
			}
		}
		if task.Status != want {
			t.Fatalf("after marking %q, %q is %s, want %s", key, task.Key, task.Status, want)
		}
	}
	if again, err := marked.Mark(key); err != nil || !again.Files.Equal(marked.Files) {
		t.Fatalf("marking %q twice changed the files (error %v)", key, err)
	}
	return marked
}
