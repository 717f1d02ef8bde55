package rebase

import (
	"bytes"
	"context"
	"maps"

	"ralph/internal/git"
	"ralph/internal/plan"
)

// recordMerger merges Ralph's own files. Git's merge would find conflicts where there
// are none: in the marks of two neighbouring tasks, and at the end of the progress log.
type recordMerger struct {
	repo     *git.Repo
	plan     *plan.Plan
	progress string
	// oursWins says which side stands where the two do not merge.
	oursWins bool
}

// merge returns one file with the changes of both sides, or nil if it is to go. Whole is
// unset if one side had to give way.
func (m recordMerger) merge(ctx context.Context, name string, t git.Texts) (text []byte, whole bool, err error) {
	_, inPlan := m.plan.Files[name]
	switch {
	case t.Ours == nil || t.Theirs == nil:
	case name == m.progress && holds(t.Ours, t.Theirs, t.Base):
		return t.Ours, true, nil
	case name == m.progress && holds(t.Theirs, t.Ours, t.Base):
		return t.Theirs, true, nil
	case name == m.progress:
		text, whole, err = m.repo.UniteText(ctx, t)
	case inPlan && m.plan.Source != nil:
		var related bool
		if t, related = m.marked(name, t); related {
			text, whole, err = m.repo.MergeText(ctx, t)
			whole = whole && m.read(name, text) != nil
		}
	default:
		text, whole, err = m.repo.MergeText(ctx, t)
	}
	switch {
	case whole || err != nil:
		return text, whole, err
	case m.oursWins:
		return t.Ours, false, nil
	default:
		return t.Theirs, false, nil
	}
}

// holds reports whether a text has every line that another has added to their base.
func holds(text, other, base []byte) bool {
	have, need, had := countLines(text), countLines(other), countLines(base)
	for line, n := range need {
		if n > had[line] && have[line] < n {
			return false
		}
	}
	return true
}

func countLines(text []byte) map[string]int {
	count := map[string]int{}
	for line := range bytes.Lines(text) {
		count[string(bytes.TrimRight(line, "\r\n"))]++
	}
	return count
}

// read returns the plan with another version of one file, or nil if that is none.
func (m recordMerger) read(name string, text []byte) *plan.Plan {
	files := maps.Clone(m.plan.Files)
	files[name] = text
	p, err := m.plan.Reread(files)
	if err != nil {
		return nil
	}
	return p
}

// marked gives all versions of a plan's file the marks that either side has set, so that
// only other edits are left to merge. It reports whether the sides are the same plan.
func (m recordMerger) marked(name string, t git.Texts) (_ git.Texts, related bool) {
	ours, theirs := m.read(name, t.Ours), m.read(name, t.Theirs)
	if ours == nil || theirs == nil || !akin(ours, theirs) {
		return t, false
	}
	base := m.read(name, t.Base)
	var keys []string
	for _, side := range []*plan.Plan{ours, theirs} {
		for _, task := range side.Tasks {
			if task.Status == plan.Done && (base == nil || !isDone(base, task.Key)) {
				keys = append(keys, task.Key)
			}
		}
	}
	if t.Ours, t.Theirs = mark(ours, keys).Files[name], mark(theirs, keys).Files[name]; base != nil {
		t.Base = mark(base, keys).Files[name]
	}
	return t, true
}

// akin reports whether two plans have the same titles for at least half of the ids that
// they share. Every plan has a US-001.
func akin(a, b *plan.Plan) bool {
	shared, same := 0, 0
	for _, task := range a.Tasks {
		if other, ok := b.Task(task.Key); ok {
			if shared++; other.Title == task.Title {
				same++
			}
		}
	}
	return same > 0 && 2*same >= shared
}

func isDone(p *plan.Plan, key string) bool {
	task, _ := p.Task(key)
	return task.Status == plan.Done
}

// mark returns a plan in which those of some tasks that it has are done.
func mark(p *plan.Plan, keys []string) *plan.Plan {
	for _, key := range keys {
		if isDone(p, key) {
			continue
		}
		if marked, err := p.Mark(key); err == nil {
			p = marked
		}
	}
	return p
}
