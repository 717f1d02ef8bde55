// Package jsonplan reads plans written in JSON, in the many shapes people give
// them, and edits them by splicing.
package jsonplan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/splice"
)

// source remembers where each task is written and how the file spells things.
type source struct {
	path     string
	tag      string // as given to ReadTag
	text     string
	list     span // of the task list
	spans    []span
	style    style
	problems []plan.Problem
}

// span is a task's place in the text. In a map, start is at its key.
type span struct{ start, object, end int }

// style is how the file writes what Ralph may have to add, as JSON text.
type style struct {
	passesName, statusName, dependsName string
	doneWord, openWord                  string
	numericIDs                          bool
}

// Read reads the plan at file.
func Read(file string, files plan.Files) (*plan.Plan, error) { return ReadTag(file, "", files) }

// ReadTag is Read for a file that may hold several lists under tags, as Task
// Master's does. The tag is the current one, or "" for the usual.
func ReadTag(file, tag string, files plan.Files) (*plan.Plan, error) {
	if files[file] == nil {
		return nil, plan.Missing(file)
	}
	text := textfile.Decode(files[file])
	root, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("read plan %s: %w", file, err)
	}
	current, otherTags, err := chooseTag(root, tag)
	if err != nil {
		return nil, fmt.Errorf("read plan %s: %w", file, err)
	}
	lists := findLists(current)
	if lists == nil {
		const example = `"userStories": [{"id": "US-001", "title": "..."}]`
		return nil, fmt.Errorf("read plan %s: %w; add one, such as %s", file, plan.ErrNoTasks, example)
	}
	if err := plan.CheckCount(file, len(lists[0].entries)); err != nil {
		return nil, err
	}
	r := reader{source: &source{path: file, tag: tag, text: string(text)}, lines: splice.Lines{Text: text}}
	r.list = span{object: lists[0].value.StartOffset, end: lists[0].value.EndOffset}
	r.plan = header(root, lists[0])
	r.plan.Path, r.plan.Dir, r.plan.Files, r.plan.Source = file, path.Dir(file), plan.Files{file: files[file]}, r.source
	if err := r.readTasks(lists[0].entries); err != nil {
		return nil, err
	}
	for _, other := range lists[1:] {
		r.reportOther(other)
	}
	r.reportTags(otherTags)
	return plan.New(r.plan)
}

// reportOther says what becomes of a list that is not the task list but looks like one.
func (r *reader) reportOther(l *list) {
	if l.label == nil || l.open == 0 || l.described == 0 && l.flagged == 0 || l.marked == 0 && len(r.spans) > 0 {
		return
	}
	name, line := scalar(l.label), r.lines.At(l.label.StartOffset)
	const second = "%q is a second list of open tasks; move them to the first, or rename it \"later\" to set them aside"
	switch {
	case l.name == "backlog" || plan.Defers(wordStart().ReplaceAllString(name, " $0")):
		r.problems = append(r.problems, plan.Remark(r.path, line, "set aside: the list %q (%d open)", name, l.open))
	case l.usual() || l.flagged > 0:
		r.problems = append(r.problems, plan.Unplaced(r.path, line, second, name))
	default: // such as milestones, or risks
		r.report(l.label, plan.Warning, "%q looks like a second task list and is not run; move its tasks to the first", name)
		r.problems[len(r.problems)-1].Omits = true
	}
}

var wordStart = lazy.Compile(`[A-Z][a-z]`)

func (s *source) Read(files plan.Files) (*plan.Plan, error) { return ReadTag(s.path, s.tag, files) }
func (s *source) Globs() []string                           { return []string{plan.Literal(s.path)} }
func (s *source) Owns(file string) bool                     { return file == s.path }
func (s *source) Problems() []plan.Problem                  { return s.problems }

// header reads what the file says beside its tasks.
func header(root *hujson.Value, l *list) *plan.Plan {
	top := func(names ...string) *hujson.Value { return cmp.Or(get(l.owner, names...), get(root, names...)) }
	p := &plan.Plan{
		Kind: plan.Stories,
		Name: cmp.Or(
			scalar(top("project", "projectname")), scalar(top("name", "title")), scalar(get(top("project"), "name")),
		),
		Description: scalar(top("description", "projectdescription")),
		Branch:      scalar(top("branchname", "branch")),
		Checks:      checkList(top("feedbackloops", "validationcommands")),
	}
	switch {
	case l.name == "stories" && top("branch") != nil, l.staffed:
		p.Kind = plan.TeamStories
	case l.name == "items":
		p.Kind = plan.Items
	}
	return p
}

type reader struct {
	*source
	plan  *plan.Plan
	lines splice.Lines
}

func (r *reader) report(at *hujson.Value, severity plan.Severity, format string, args ...any) {
	r.problems = append(r.problems, plan.Problem{
		File: r.path, Line: r.lines.At(at.StartOffset), Severity: severity, Message: fmt.Sprintf(format, args...),
	})
}

func (r *reader) readTasks(entries []entry) error {
	r.spans = make([]span, len(entries))
	r.plan.Tasks = plan.Spread(entries, func(e entry) plan.Task {
		f := fieldsOf(e.value)
		return f.task()
	})
	var unranked []int
	last := float64(plan.Unranked)
	for i, e := range entries {
		f := fieldsOf(e.value)
		t := &r.plan.Tasks[i]
		start := cmp.Or(e.name, e.value).StartOffset
		t.ID, t.Phase, t.File, t.Line = cmp.Or(t.ID, scalar(e.name)), e.phase, r.path, r.lines.At(start)
		if kind(e.value) != '{' || t.ID == "" && t.Title == "" {
			return fmt.Errorf(
				`read plan %s: line %d: entry %d of the task list is not a task; write it as {"title": "..."}`, r.path, t.Line,
				i+1,
			)
		}
		r.spans[i] = span{start, e.value.StartOffset, e.value.EndOffset}
		r.plan.Declared = r.plan.Declared || kind(f.value(dependsOn)) == '[' || len(t.DependsOn) > 0
		name := cmp.Or(t.ID, fmt.Sprint(i+1))
		var ranked bool
		if t.Priority, ranked = r.priority(&f, name); ranked {
			last = max(last, t.Priority)
		} else {
			unranked = append(unranked, i)
		}
		r.learn(&f, t.Status)
		r.lintSubtasks(&f, t, name)
		r.lint(&f, e.value, name)
		t.Title = cmp.Or(t.Title, t.ID)
	}
	pointAtParents(r.plan.Tasks)
	if len(unranked) < len(entries) {
		for _, i := range unranked {
			r.plan.Tasks[i].Priority = last
		}
	}
	return nil
}

func (r *reader) priority(f *fields, name string) (float64, bool) {
	text := f.text(priority)
	if text == "" {
		return 0, false
	}
	n, ok := plan.ParsePriority(text)
	if !ok {
		r.report(f.value(priority), plan.Warning, "%s has unknown priority %q and runs last; use a number", name, text)
	}
	return n, ok
}

var unbegunWords = []string{
	"pending", "open", "todo", "to do", "to-do", "not_started", "not-started", "not started", "new",
}

// learn notes the first spelling it sees of each thing in the style.
func (r *reader) learn(f *fields, state plan.Status) {
	remember := func(to *string, name field) {
		if *to == "" && f[name] != nil {
			*to = r.raw(&f[name].Name)
		}
	}
	remember(&r.style.passesName, passes)
	remember(&r.style.statusName, status)
	remember(&r.style.dependsName, dependsOn)
	if r.style.doneWord == "" && state == plan.Done && plan.ParseStatus(f.text(status)) == plan.Done {
		r.style.doneWord = r.raw(f.value(status))
	}
	if r.style.openWord == "" && slices.Contains(unbegunWords, strings.ToLower(f.text(status))) {
		r.style.openWord = r.raw(f.value(status))
	}
	r.style.numericIDs = r.style.numericIDs || kind(f.value(id)) == '0'
}

func (s *source) raw(v *hujson.Value) string { return s.text[v.StartOffset:v.EndOffset] }

// contradicts reports whether a status calls a task done that its boolean does not.
func (f *fields) contradicts() bool {
	return f.state() == plan.Open && plan.ParseStatus(f.text(status)) == plan.Done
}

func (r *reader) lint(f *fields, object *hujson.Value, name string) {
	if f.contradicts() {
		r.report(
			object, plan.Warning, "%s has status %q but %s is not true, so it is open", name, f.text(status),
			r.raw(&f[passes].Name),
		)
	}
	if r.plan.Kind != plan.TeamStories {
		if f.text(title) == "" && f.text(description) == "" && !f.has(details) {
			r.report(object, plan.Warning, "%s has no title or description", name)
		}
		return
	}
	missing := func(names ...field) string {
		var list []string
		for _, n := range names {
			if !f.has(n) {
				list = append(list, `"`+spellings[n][0]+`"`)
			}
		}
		return strings.Join(list, ", ")
	}
	if list := missing(title, description); list != "" {
		r.report(object, plan.Error, "%s has no %s; say what the story is", name, list)
	}
	if list := missing(priority, passes, storyType, team, models); list != "" {
		r.report(object, plan.Warning, "%s has no %s; defaults apply", name, list)
	}
	lists := append([]*hujson.ObjectMember{f[criteria], f[dependsOn]}, phasesOf(f.value(team))...)
	for _, m := range lists {
		if m != nil && kind(&m.Value) != '[' && kind(&m.Value) != 'n' {
			r.report(&m.Name, plan.Error, "%s: %s is not a list; put it in [ ]", name, r.raw(&m.Name))
		}
	}
}

func phasesOf(team *hujson.Value) []*hujson.ObjectMember {
	var phases []*hujson.ObjectMember
	for _, m := range members(team) {
		if slices.Contains([]string{"design", "implement", "review"}, string(normalName(nil, &m))) {
			phases = append(phases, &m)
		}
	}
	return phases
}
