package jsonplan

import (
	"cmp"
	"fmt"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/plan/splice"
)

// A task is done in one go, with its subtasks: they reach its prompt, and those
// with a status get the task's, as they do when Task Master sets it.

// addSubtasks makes a step of each subtask that is meant to be done, and adds
// what more they say to the description.
func (f *fields) addSubtasks(t *plan.Task) {
	all := elements(f.value(subtasks))
	if all == nil {
		t.Steps = appendTexts(t.Steps, f.value(subtasks))
		return
	}
	parts := []string{t.Description}
	for i := range all {
		sub := fieldsOf(&all[i])
		if state := sub.state(); state == plan.Cancelled || state == plan.SetAside {
			continue
		}
		if text := cmp.Or(sub.text(description), sub.text(title), sub.text(details)); text != "" {
			t.Steps = append(t.Steps, text)
		} else if !sub.has(status) { // which is progress, and no part of what is asked
			t.Steps = appendTexts(t.Steps, &all[i])
		}
		if sub.has(title) && (sub.has(description) || sub.has(details) || sub.has(testStrategy)) {
			heading := fmt.Sprintf("### Subtask %s: %s", cmp.Or(sub.text(id), fmt.Sprint(i+1)), sub.text(title))
			parts = append(parts, heading, sub.text(description), sub.prose(details))
			if tests := sub.prose(testStrategy); tests != "" {
				parts = append(parts, "To test it: "+tests)
			}
		}
	}
	t.Description = paragraphs(parts...)
}

// subtasksThatAre returns those whose status says so. Beside a boolean mark they do not count.
func (f *fields) subtasksThatAre(state plan.Status) (found []fields) {
	if f.has(passes) {
		return nil
	}
	all := elements(f.value(subtasks))
	for i := range all {
		if sub := fieldsOf(&all[i]); sub.has(status) && !sub.has(passes) && sub.state() == state {
			found = append(found, sub)
		}
	}
	return found
}

// lintSubtasks keeps a task open while a subtask is, and names those that are put off.
func (r *reader) lintSubtasks(f *fields, t *plan.Task, name string) {
	if t.Status == plan.Done && len(f.subtasksThatAre(plan.Open)) > 0 {
		t.Status = plan.Open
		const message = "%s has status %q but a subtask is not done, so it is open"
		r.report(f.value(status), plan.Warning, message, name, f.text(status))
	}
	for _, sub := range f.subtasksThatAre(plan.SetAside) {
		line := r.lines.At(sub.value(status).StartOffset)
		const message = "set aside: the subtask %.40q of %s"
		r.problems = append(r.problems, plan.Remark(r.path, line, message, cmp.Or(sub.text(title), sub.text(id)), name))
	}
}

// markSubtasks returns the edits that give a status to the subtasks that have another.
func (o *object) markSubtasks(value string, from plan.Status) (edits []splice.Edit) {
	if o.fields[passes] != nil || o.fields[status] == nil {
		return nil
	}
	for _, sub := range o.subtasksThatAre(from) {
		v := sub.value(status)
		edits = append(edits, splice.Edit{Start: o.base + v.StartOffset, End: o.base + v.EndOffset, Text: value})
	}
	return edits
}

// pointAtParents makes a dependency on the subtask 3.2 one on the task 3.
func pointAtParents(tasks []plan.Task) {
	var known map[string]bool
	for i := range tasks {
		for n, id := range tasks[i].DependsOn {
			parent, _, dotted := strings.Cut(id, ".")
			if !dotted {
				continue
			}
			if known == nil {
				known = make(map[string]bool, len(tasks))
				for j := range tasks {
					known[tasks[j].ID] = true
				}
			}
			if !known[id] && known[parent] && parent != tasks[i].ID {
				tasks[i].DependsOn[n] = parent
			}
		}
	}
}
