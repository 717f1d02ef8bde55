package jsonplan

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/plan"
)

// field is one thing a task may say, under any of its spellings.
type field int

const (
	id field = iota
	title
	description
	details
	criteria
	steps
	testStrategy
	subtasks
	notes
	passes
	status
	priority
	dependsOn
	checks
	storyType
	team
	models
	agent
	lang
	complexity
	category
	fieldCount
)

// spellings lists the normal names of each field, the preferred first.
var spellings = [fieldCount][]string{
	id:           {"id", "storyid", "taskid", "featureid", "key"},
	title:        {"title", "name", "story", "task", "summary", "feature", "subject"},
	description:  {"description", "desc", "userstory", "text", "content", "prompt", "goal"},
	details:      {"details"},
	testStrategy: {"teststrategy"},
	subtasks:     {"subtasks"},
	criteria: {
		"acceptancecriteria", "acceptance", "criteria", "successcriteria", "definitionofdone", "donewhen", "ac",
	},
	steps: {"verificationsteps", "validationsteps", "steps", "stepstoverify", "verification", "tasks"},
	notes: {"notes", "note"},
	passes: {
		"passes", "passed", "pass", "passing", "done", "completed", "complete",
		"isdone", "iscompleted", "iscomplete", "finished", "implemented",
	},
	status:     {"status", "state"},
	priority:   {"priority"},
	dependsOn:  {"dependson", "dependencies", "blockedby", "deps", "depends", "requires"},
	checks:     {"checks"},
	storyType:  {"type"},
	team:       {"team"},
	models:     {"models"},
	agent:      {"agent"},
	lang:       {"lang", "language"},
	complexity: {"complexity", "estimatedcomplexity"},
	category:   {"category"},
}

type spelling struct {
	field field
	rank  int
}

var byName = func() map[string]spelling {
	m := map[string]spelling{}
	for f, names := range spellings {
		for rank, name := range names {
			m[name] = spelling{field(f), rank}
		}
	}
	return m
}()

// fields holds the members of a task's object by what they say.
type fields [fieldCount]*hujson.ObjectMember

func fieldsOf(object *hujson.Value) (f fields) {
	var ranks [fieldCount]int
	var buffer [32]byte
	all := members(object)
	for i := range all {
		s, known := byName[string(normalName(buffer[:0], &all[i]))]
		if k := kind(&all[i].Value); !known || s.field == passes && (k == '[' || k == '{') {
			continue
		}
		if f[s.field] == nil || s.rank <= ranks[s.field] {
			f[s.field], ranks[s.field] = &all[i], s.rank
		}
	}
	return f
}

func (f *fields) value(name field) *hujson.Value {
	if f[name] == nil {
		return nil
	}
	return &f[name].Value
}

func (f *fields) has(name field) bool    { return kind(f.value(name)) != 'n' }
func (f *fields) text(name field) string { return scalar(f.value(name)) }

// isTask reports whether the object says what to do.
func (f *fields) isTask() bool {
	return f.text(title) != "" || f.text(description) != "" || f.text(id) != "" || f.text(details) != ""
}

// state reads the done mark. A boolean wins over a status, except that an
// unfinished task may be cancelled or set aside by either.
func (f *fields) state() plan.Status {
	byStatus := plan.ParseStatus(f.text(status))
	if !f.has(passes) {
		return byStatus
	}
	byPasses := plan.ParseStatus(f.text(passes))
	switch {
	case f.text(passes) == "1":
		return plan.Done
	case byPasses == plan.Open && byStatus != plan.Done:
		return byStatus
	}
	return byPasses
}

func (f *fields) task() plan.Task {
	t := plan.Task{
		ID: f.text(id), Title: f.text(title), Description: paragraphs(f.text(description), f.prose(details)),
		Criteria: texts(f.value(criteria)), Steps: texts(f.value(steps)),
		Notes: strings.Join(texts(f.value(notes)), "\n"), Status: f.state(),
		DependsOn: ids(f.value(dependsOn)), Checks: commands(f.value(checks)),
		Type: strings.ToLower(f.text(storyType)), Agent: f.text(agent), Lang: f.text(lang),
		Complexity: f.text(complexity), Category: f.text(category),
	}
	if t.Title == "" {
		first, _, _ := strings.Cut(t.Description, "\n")
		if t.Title = strings.TrimSpace(first); t.Title == t.Description {
			t.Description = ""
		}
	}
	for line := range strings.Lines(f.prose(testStrategy)) {
		if line = strings.TrimSpace(line); line != "" {
			t.Steps = append(t.Steps, line)
		}
	}
	f.addSubtasks(&t)
	if len(t.Criteria) == 0 {
		t.Criteria, t.Steps = t.Steps, nil
	}
	if v := f.value(team); v != nil {
		t.Team = plan.Team{
			Design: roles(get(v, "design")), Implement: roles(get(v, "implement")), Review: roles(get(v, "review")),
		}
	}
	if v := f.value(models); v != nil {
		t.Models = plan.Models{
			Design: scalar(get(v, "design")), Implement: scalar(get(v, "implement")), Review: scalar(get(v, "review")),
		}
	}
	return t
}

// prose returns a field that may be several texts as one.
func (f *fields) prose(name field) string { return strings.Join(texts(f.value(name)), "\n") }

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// texts reads a text, an object that holds texts, or a list of either.
func texts(v *hujson.Value) []string {
	return appendTexts(slices.Grow([]string(nil), len(elements(v))), v)
}

func appendTexts(list []string, v *hujson.Value) []string {
	switch kind(v) {
	case '[':
		all := elements(v)
		for i := range all {
			list = appendTexts(list, &all[i])
		}
	case '{':
		if text := get(v, "description", "text", "title", "criterion", "step", "task", "name"); text != nil {
			return appendTexts(list, text)
		}
		all := members(v)
		for i := range all {
			if k := kind(&all[i].Value); k == 't' || k == 'f' {
				continue
			}
			for _, text := range texts(&all[i].Value) {
				list = append(list, scalar(&all[i].Name)+": "+text)
			}
		}
	default:
		if text := scalar(v); text != "" {
			list = append(list, text)
		}
	}
	return list
}

// ids reads a list of ids, or several in one text.
func ids(v *hujson.Value) []string {
	var list []string
	for part := range strings.SplitSeq(scalar(v), ",") {
		if part = strings.TrimSpace(part); part != "" && !strings.EqualFold(part, "none") {
			list = append(list, part)
		}
	}
	for _, e := range elements(v) {
		if text := scalar(&e) + scalar(get(&e, spellings[id]...)); text != "" {
			list = append(list, text)
		}
	}
	return list
}

func roles(v *hujson.Value) []string {
	if v == nil {
		return nil
	}
	return append([]string{}, texts(v)...)
}

func commands(v *hujson.Value) []string {
	var list []string
	for _, check := range checkList(v) {
		list = append(list, check.Run)
	}
	return list
}

// checkList reads commands, bare or as objects, from a list or a map by name.
// Those that say they are not required are left out.
func checkList(v *hujson.Value) []plan.Check {
	var list []plan.Check
	add := func(name string, entry *hujson.Value) {
		if kind(entry) == '{' && kind(get(entry, "required")) != 'f' {
			if name == "" {
				name = scalar(get(entry, "name"))
			}
			entry = get(entry, "command", "run", "cmd")
		}
		if run := scalar(entry); kind(entry) == '"' && run != "" {
			if name == "" {
				name = run
			}
			list = append(list, plan.Check{Name: name, Run: run})
		}
	}
	if kind(v) == '"' {
		add("", v)
	}
	for _, e := range elements(v) {
		add("", &e)
	}
	for _, m := range members(v) {
		add(scalar(&m.Name), &m.Value)
	}
	return list
}
