package jsonplan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/plan"
)

// chooseTag returns the part of the file that holds the plan, and the tags that
// are not it. That is the root unless the file is nothing but tags: objects
// that each have a list of "tasks".
func chooseTag(root *hujson.Value, current string) (*hujson.Value, []hujson.ObjectMember, error) {
	var tags []hujson.ObjectMember
	var names []string
	others := false
	for _, m := range members(root) {
		switch {
		case kind(&m.Value) == '[':
			return root, nil, nil
		case kind(get(&m.Value, "tasks")) == '[':
			tags, names = append(tags, m), append(names, scalar(&m.Name))
		case kind(&m.Value) == '{':
			others = true
		}
	}
	i := slices.Index(names, cmp.Or(current, "master"))
	switch {
	case i >= 0:
		chosen := tags[i]
		return &chosen.Value, slices.Delete(tags, i, i+1), nil
	case len(tags) == 0 || others:
		return root, nil, nil
	case current != "":
		return nil, nil, fmt.Errorf(`it has no tag %q, only %s; set "currentTag" in .taskmaster/state.json to one of those`,
			current, plan.Few(names))
	case len(tags) > 1:
		return nil, nil, fmt.Errorf(`it has several lists of tasks (%s); `+
			`name one as "currentTag" in .taskmaster/state.json, or put them under "phases" to run them in turn`, plan.Few(names))
	}
	return &tags[0].Value, nil, nil
}

// reportTags names the tags that are not the plan.
func (r *reader) reportTags(tags []hujson.ObjectMember) {
	if len(tags) == 0 {
		return
	}
	names := make([]string, len(tags))
	for i := range tags {
		var l list
		l.collect(get(&tags[i].Value, "tasks"), false)
		names[i] = fmt.Sprintf("%s (%d open)", scalar(&tags[i].Name), l.open)
	}
	current := cmp.Or(r.tag, "master")
	r.plan.Name = cmp.Or(r.plan.Name, "the tag "+current)
	const message = "the plan is the tag %s; not run: %s; 'task-master use-tag NAME' chooses another"
	line := r.lines.At(tags[0].Name.StartOffset)
	r.problems = append(r.problems, plan.Remark(r.path, line, message, current, strings.Join(names, ", ")))
}
