package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits of a NewTask. Lengths are in characters.
const (
	MaxTitle     = 500
	MaxCriterion = 4000
	MaxCriteria  = 100
)

// NewTask is a task that is to be added to a plan.
type NewTask struct {
	Title    string
	Criteria []string
	// After is the id of a task that must be done first, or "".
	After string
}

// Addition is the outcome of adding a task.
type Addition struct {
	Plan *Plan
	Task Task
	// Changed holds the files that must be written.
	Changed Files
}

// Add returns the plan with one more open task, written in the format and style
// of the others. It is last in the order of work, unless it names a task to follow.
func (p *Plan) Add(t NewTask) (Addition, error) {
	if p.Source == nil {
		return Addition{}, fmt.Errorf("add a task to %s: it is a prompt, not a plan; name a plan with --plan", p.Path)
	}
	added, err := p.add(t)
	if err != nil {
		return Addition{}, fmt.Errorf("add a task to %s: %w", p.Path, err)
	}
	return added, nil
}

func (p *Plan) add(t NewTask) (Addition, error) {
	t, err := t.tidy()
	if err != nil {
		return Addition{}, err
	}
	after := -1
	if t.After != "" {
		first, ok := p.Lookup(t.After)
		if !ok {
			return Addition{}, p.NoTask(t.After)
		}
		after = p.index().byKey[first.Key]
	}
	// Such a task is known by its title, so a second one could take over its history.
	if i := slices.IndexFunc(p.Tasks, func(u Task) bool { return !u.HasID() && u.Title == t.Title }); i >= 0 {
		return Addition{}, fmt.Errorf("task %s has that title; choose another", p.Tasks[i].ID)
	}
	files, err := p.Source.Append(p, t, after)
	if err != nil {
		return Addition{}, err
	}
	next, err := p.Reread(files)
	if err == nil && next.extends(p, 1) && next.keepsNeeds(p) {
		i := slices.IndexFunc(next.Tasks, func(u Task) bool { _, old := p.Task(u.Key); return !old })
		if task := next.Tasks[i]; task.Title == t.Title && len(task.Criteria) >= len(t.Criteria) {
			return Addition{Plan: next, Task: task, Changed: next.Files.Since(p.Files)}, nil
		}
	}
	return Addition{}, errors.New("written there, it would not read as just that task; reword it, or add it by hand")
}

// keepsNeeds reports whether the dependencies of base's tasks still mean the
// same tasks. Those that are positions may not.
func (p *Plan) keepsNeeds(base *Plan) bool {
	for i, t := range base.Tasks {
		for _, id := range t.DependsOn {
			was, known := base.resolve(i, id)
			now, _ := p.resolve(p.index().byKey[t.Key], id)
			if known && p.Tasks[now].Key != base.Tasks[was].Key {
				return false
			}
		}
	}
	return true
}

// tidy puts each text on one line, where it cannot pass for a part of the plan.
func (t NewTask) tidy() (NewTask, error) {
	oneLine := func(text string) string {
		blank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
		return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), blank), " ")
	}
	tidied := NewTask{Title: oneLine(t.Title), After: t.After}
	if n := utf8.RuneCountInString(tidied.Title); n == 0 || n > MaxTitle {
		return t, fmt.Errorf("the title has %d characters; give it 1 to %d", n, MaxTitle)
	}
	if len(t.Criteria) > MaxCriteria {
		return t, fmt.Errorf("it has more than %d criteria; split the task", MaxCriteria)
	}
	for _, criterion := range t.Criteria {
		criterion = oneLine(criterion)
		if n := utf8.RuneCountInString(criterion); n == 0 || n > MaxCriterion {
			return t, fmt.Errorf("a criterion has %d characters; give it 1 to %d", n, MaxCriterion)
		}
		tidied.Criteria = append(tidied.Criteria, criterion)
	}
	return tidied, nil
}

// Slug returns the first words of the title, for a file name or a key.
func (t NewTask) Slug() string {
	const longest = 40
	words := strings.FieldsFunc(strings.ToLower(t.Title), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if len(words) == 0 {
		return "task"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.*s", longest, strings.Join(words, "-")), "-")
}
