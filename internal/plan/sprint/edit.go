package sprint

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
	"ralph/internal/plan/splice"
)

// set returns the files with a story's status changed, in its own file too.
func (s *source) set(p *plan.Plan, l line, word string, more ...splice.Edit) plan.Files {
	files := p.Files.With(s.Path, splice.File(p.Files[s.Path], append(more, s.doc.Set(l.status, word))...))
	text := string(textfile.Decode(p.Files[l.file]))
	for field := range markdown.Lines(text) {
		if name, value := markdown.Field(field); name == "status" && value != "" {
			at := field.Start + strings.LastIndex(text[field.Start:field.End], value)
			files[l.file] = splice.File(p.Files[l.file], splice.Edit{Start: at, End: at + len(value), Text: word})
			break
		}
	}
	return files
}

// Mark sets the story to done, and its epic too if no other story of that is open.
func (s *source) Mark(p *plan.Plan, task int) (*plan.Plan, error) {
	if p.Tasks[task].Status == plan.Done {
		return p, nil
	}
	l := s.stories[task]
	epic, last := s.epics[l.epic]
	for i, other := range s.stories {
		last = last && (i == task || other.epic != l.epic || !p.Tasks[i].Status.Runnable())
	}
	if last {
		return p.Reread(s.set(p, l, "done", s.doc.Set(epic.status, "done")))
	}
	return p.Reread(s.set(p, l, "done"))
}

func (s *source) Unmark(p *plan.Plan, task int) plan.Files {
	l, word := s.stories[task], "backlog"
	if epicKey().MatchString(l.key.Value) {
		word = "optional"
	} else if l.file != "" {
		word = "ready-for-dev"
	}
	return s.set(p, l, word, s.reopenEpic(l.epic)...)
}

func (s *source) reopenEpic(number string) []splice.Edit {
	if epic, ok := s.epics[number]; ok && plan.ParseStatus(epic.status.Value) == plan.Done {
		return []splice.Edit{s.doc.Set(epic.status, "in-progress")}
	}
	return nil
}

// lineAfter returns the edit that adds an open story below another.
func (s *source) lineAfter(l line, key, status string) splice.Edit {
	indent := strings.Repeat(" ", l.key.Column-1)
	return splice.Insert(s.doc.End(l.key, len(indent)), splice.Newline(s.doc.Text)+indent+key+": "+status)
}

func (s *source) Adopt(p, from *plan.Plan, tasks []int) plan.Files {
	theirs, ok := from.Source.(*source)
	if !ok || len(s.stories) == 0 {
		return p.Files
	}
	files := p.Files
	var edits []splice.Edit
	for _, j := range tasks {
		l := theirs.stories[j]
		edits = append(edits, s.lineAfter(s.stories[max(p.Anchor(from, j), 0)], l.key.Value, "backlog"))
		if l.file != "" {
			files = files.With(l.file, from.Files[l.file])
		}
	}
	return files.With(s.Path, splice.File(p.Files[s.Path], edits...))
}

// Append adds a story, with its file, to the epic of the one that it follows.
func (s *source) Append(p *plan.Plan, t plan.NewTask, after int) (plan.Files, error) {
	for i, l := range slices.Backward(s.stories) {
		if (after < 0 || s.stories[after].story == "") && l.story != "" && p.Tasks[i].Status != plan.SetAside {
			after = i
		}
	}
	if after < 0 || s.stories[after].story == "" {
		return nil, errors.New("it has no story that says which epic is meant; add the first by hand")
	}
	model, dir := s.stories[after], s.folders[0]
	var taken []string
	for _, l := range s.stories {
		if l.epic == model.epic {
			taken = append(taken, l.story)
		}
		if l.file != "" {
			dir = path.Dir(l.file)
		}
	}
	const status = "ready-for-dev"
	number := plan.NextID(model.story, taken)
	key := model.epic + "-" + number + "-" + t.Slug()
	text := fmt.Sprintf("# Story %s.%s: %s\n\nStatus: %s\n", model.epic, number, t.Title, status)
	text += markdown.Criteria(t.Criteria)
	edits := append(s.reopenEpic(model.epic), s.lineAfter(model, key, status))
	files := p.Files.With(s.Path, splice.File(p.Files[s.Path], edits...))
	files[path.Join(dir, key+".md")] = splice.NewFile(p.Files[s.Path], text)
	return files, nil
}
