package jsonplan

import (
	"slices"

	"github.com/tailscale/hujson"

	"ralph/internal/plan"
)

var (
	// listNames are the usual names of a task list, the preferred first.
	listNames = []string{
		"userstories", "stories", "tasks", "items", "features", "issues", "units",
		"workitems", "tickets", "todos", "todo", "backlog",
	}
	// phaseNames name lists whose entries hold task lists to be worked in turn.
	phaseNames = []string{"phases", "milestones", "sprints", "stages", "waves"}
)

// entry is one member of a task list.
type entry struct {
	value *hujson.Value
	name  *hujson.Value // its key, if the list is a map
	phase int
}

// list is a part of the file that may be its tasks.
type list struct {
	name    string        // normal
	label   *hujson.Value // the name as written; nil for a bare array
	owner   *hujson.Value // the object it is a member of
	value   *hujson.Value // the array or map itself
	entries []entry
	phases  int

	tasks     int  // entries that say what to do
	described int  // entries with criteria, or an id and a title
	marked    int  // entries with a status or a boolean mark
	flagged   int  // entries with a boolean mark
	open      int  // entries that are not finished
	staffed   bool // an entry has a team or models
}

// findLists returns the task list, and then others that look as much like one.
func findLists(root *hujson.Value) []*list {
	if kind(root) == '[' {
		l := &list{value: root}
		l.collect(root, true)
		if l.tasks == 0 && len(l.entries) > 0 {
			return nil
		}
		return []*list{l}
	}
	lists := slices.DeleteFunc(candidates(root), func(l *list) bool { return l.score() == 0 })
	slices.SortStableFunc(lists, func(a, b *list) int { return b.score() - a.score() })
	if len(lists) > 0 {
		return append(lists, wrappedLists(root, lists[0])...)
	}
	for _, wrapper := range []string{"prd", "plan", "project", "data", "spec"} {
		if inner := get(root, wrapper); kind(inner) == '{' {
			if lists := findLists(inner); lists != nil {
				return append(lists, wrappedLists(root, lists[0])...)
			}
		}
	}
	return nil
}

// wrappedLists returns the lists that an object's members hold, beside the chosen one.
// Each goes by the name of its member.
func wrappedLists(object *hujson.Value, chosen *list) (lists []*list) {
	if chosen.label == nil { // the members are the tasks
		return nil
	}
	all := members(object)
	for i := range all {
		m := &all[i]
		holdsChosen := m.Value.StartOffset <= chosen.value.StartOffset && chosen.value.EndOffset <= m.Value.EndOffset
		if holdsChosen || !isWrapper(m) {
			continue
		}
		for _, l := range findLists(&m.Value) {
			l.label, lists = &m.Name, append(lists, l)
		}
	}
	return lists
}

// isWrapper reports whether a member only holds a list of tasks.
func isWrapper(m *hujson.ObjectMember) bool {
	return kind(&m.Value) == '{' && holdsTasks(&m.Value) && !slices.Contains(listNames, string(normalName(nil, m)))
}

func candidates(object *hujson.Value) []*list {
	var lists []*list
	all := members(object)
	for i := range all {
		m := &all[i]
		l := &list{name: string(normalName(nil, m)), label: &m.Name, owner: object, value: &m.Value}
		if k := kind(&m.Value); k != '[' && k != '{' || isWrapper(m) {
			continue // a wrapper's list is the plan only if nothing else is found
		}
		l.collect(&m.Value, slices.Contains(phaseNames, l.name))
		lists = append(lists, l)
	}
	unmarked := func(m hujson.ObjectMember) bool { return get(&m.Value, spellings[passes]...) == nil }
	if !slices.ContainsFunc(all, unmarked) { // the file is itself a map of tasks
		l := &list{value: object}
		l.collect(object, false)
		lists = append(lists, l)
	}
	return lists
}

func (l *list) usual() bool { return slices.Contains(listNames, l.name) }

// score says how sure it is that the list holds the tasks; 0 is not at all.
// A usual name counts for more than marks, so that a list of milestones with a
// status does not hide the stories.
func (l *list) score() int {
	const step = 100
	most := func(n int) bool { return n > 0 && 2*n >= len(l.entries) }
	preference := step - 1 - slices.Index(listNames, l.name)
	switch {
	case l.usual() && l.tasks > 0 && l.marked > 0:
		return 6*step + preference
	case l.phases > 0 && l.tasks > 0 && l.marked > 0:
		return 6 * step
	case l.usual() && l.tasks > 0:
		return 5*step + preference
	case l.phases > 0 && l.tasks > 0:
		return 5 * step
	case most(l.tasks) && l.flagged > 0:
		return 4 * step
	case l.usual() && len(l.entries) == 0:
		return 3 * step
	case most(l.tasks) && l.marked > 0:
		return 2 * step
	case most(l.tasks) && most(l.described):
		return step
	}
	return 0
}

// collect adds the entries of an array or map, opening those that are groups.
func (l *list) collect(container *hujson.Value, inTurn bool) {
	array, object := elements(container), members(container)
	for i := range array {
		l.add(entry{value: &array[i]}, inTurn)
	}
	for i := range object {
		l.add(entry{value: &object[i].Value, name: &object[i].Name}, inTurn)
	}
}

func (l *list) add(e entry, inTurn bool) {
	f := fieldsOf(e.value)
	var group *hujson.Value
	switch {
	case f.has(passes) && l.name == "" || !inTurn && (f.has(passes) || f.has(criteria)):
	case inTurn && l.name != "" && kind(get(e.value, listNames...)) == '[' && len(elements(get(e.value, listNames...))) == 0:
		return // a phase with no tasks yet
	case innerList(e.value) != nil:
		group = innerList(e.value)
	case kind(e.value) == '[' || e.name != nil && !f.isTask() && !f.has(status) && kind(e.value) == '{':
		group = e.value
	}
	if group != nil {
		if inTurn {
			l.phases++
		}
		l.collect(group, false)
		return
	}
	e.phase = max(l.phases-1, 0)
	l.entries = append(l.entries, e)
	l.staffed = l.staffed || kind(f.value(team)) == '{' || kind(f.value(models)) == '{'
	if f.isTask() {
		l.tasks++
	}
	if f.isTask() && f.state() == plan.Open {
		l.open++
	}
	if f.has(passes) {
		l.flagged++
	}
	if f.has(passes) || f.has(status) {
		l.marked++
	}
	if f.has(criteria) || f.has(id) && f.has(title) {
		l.described++
	}
}

// innerList returns the list of tasks that a phase or epic holds. A list of
// texts is a task's steps, not tasks.
func innerList(v *hujson.Value) *hujson.Value {
	var buffer [32]byte
	all := members(v)
	for i := range all {
		inner, name := &all[i].Value, normalName(buffer[:0], &all[i])
		if k := kind(inner); k != '[' && k != '{' || !slices.Contains(listNames, string(name)) {
			continue
		}
		if array := elements(inner); len(array) > 0 && kind(&array[0]) == '{' {
			return inner
		}
		if object := members(inner); len(object) > 0 && kind(&object[0].Value) == '{' {
			return inner
		}
	}
	return nil
}

func holdsTasks(v *hujson.Value) bool {
	return get(v, listNames...) != nil || get(v, phaseNames...) != nil
}
