// Package sprint reads BMAD's sprint-status.yaml: a status for each epic, story
// and retrospective. A story's text is in a file of its own once it is drafted,
// and before that in the list of epics.
package sprint

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
	"ralph/internal/plan/yamltext"
)

const statusKey = "developmentstatus"

// Is reports whether a document is a sprint's status.
func Is(doc *yamltext.Document) bool {
	key, _ := yamltext.Get(doc.Root, statusKey)
	return key != nil
}

// File says where a sprint's status is, and what else is known of it.
type File struct {
	Path string
	// Epics holds the files that outline the stories. They are no part of the plan.
	Epics plan.Files
}

type source struct {
	File
	doc      *yamltext.Document
	list     *yaml.Node
	stories  []line          // as the plan's tasks
	epics    map[string]line // by number
	keys     map[string]bool
	folders  []string // that may hold stories
	problems []plan.Problem
}

// line is a key and its status.
type line struct {
	key, status *yaml.Node
	epic        string // its number
	story       string // its number in the epic; "" for a retrospective
	file        string // that holds its text, if any
}

var (
	epicKey  = lazy.Compile(`^(?i:epic)-(\d+[a-z]?)(-retrospective)?$`)
	storyKey = lazy.Compile(`^(?:story-)?(\d+[a-z]?)[-.](\d+[a-z]?)\b-?(.*)`)
)

// Read reads the plan in a document, which is the text of the file.
func (f File) Read(doc *yamltext.Document, files plan.Files) (*plan.Plan, error) {
	s := &source{File: f, doc: doc, epics: map[string]line{}, keys: map[string]bool{}, folders: folders(f.Path, doc)}
	if err := s.readLines(); err != nil {
		return nil, fmt.Errorf("read plan %s: %w", f.Path, err)
	}
	p := &plan.Plan{
		Path: f.Path, Dir: path.Dir(f.Path), Kind: plan.Stories, Name: yamltext.Text(doc.Root, "project"),
		Tasks: make([]plan.Task, len(s.stories)), Files: plan.Files{f.Path: files[f.Path]}, Source: s,
	}
	outlines, peopled := readOutlines(f.Epics), map[string]bool{}
	for i := range s.stories {
		l := &s.stories[i]
		for _, dir := range s.folders {
			if file := path.Join(dir, l.key.Value+".md"); l.file == "" && files[file] != nil {
				l.file, p.Files[file] = file, files[file]
			}
		}
		p.Tasks[i] = s.task(*l, textfile.Text(files[l.file]), outlines)
		peopled[l.epic] = peopled[l.epic] || l.story != ""
	}
	for number, epic := range s.epics {
		if !peopled[number] && plan.ParseStatus(epic.status.Value) == plan.Open {
			const message = "%s has no stories; list them under it, or set it to deferred"
			s.problems = append(s.problems, plan.Unplaced(f.Path, epic.key.Line, message, epic.key.Value))
		} else if !peopled[number] && plan.ParseStatus(epic.status.Value) == plan.SetAside {
			s.problems = append(s.problems, plan.Remark(f.Path, epic.key.Line, "set aside: %s", epic.key.Value))
		}
	}
	slices.SortFunc(s.problems, func(a, b plan.Problem) int { return a.Line - b.Line })
	return plan.New(p)
}

// folders returns where the story files may be.
func folders(file string, doc *yamltext.Document) []string {
	dirs := []string{path.Dir(file), path.Join(path.Dir(file), "stories")}
	named := strings.TrimPrefix(yamltext.Text(doc.Root, "storylocation"), "{project-root}/")
	if filepath.IsLocal(named) {
		named = path.Clean(named)
		dirs = slices.Insert(slices.DeleteFunc(dirs, func(dir string) bool { return dir == named }), 0, named)
	}
	return dirs
}

func (s *source) readLines() error {
	_, s.list = yamltext.Get(s.doc.Root, statusKey)
	if s.list == nil || s.list.Kind != yaml.MappingNode || s.list.Style != 0 {
		const cure = `under "development_status:", give each story a line such as "1-1-login: backlog"`
		return fmt.Errorf("%w; %s", plan.ErrNoTasks, cure)
	}
	if key := cmp.Or(yamltext.Repeated(s.doc.Root), yamltext.Repeated(s.list)); key != nil {
		return fmt.Errorf("line %d: %q is there twice; remove one", key.Line, key.Value)
	}
	for pair := range slices.Chunk(s.list.Content, 2) {
		l := line{key: pair[0], status: pair[1]}
		if _, nested := yamltext.Get(l.status, "status"); nested != nil {
			l.status = nested
		}
		if !yamltext.Settable(l.status) {
			return fmt.Errorf("line %d: %q has no plain status; write one, such as backlog", l.key.Line, l.key.Value)
		}
		if l.key.Value == "" || strings.ContainsAny(l.key.Value, `/\`) { // it names a file
			return fmt.Errorf("line %d: %q is no name for a story; write it like 1-1-login", l.key.Line, l.key.Value)
		}
		if m := storyKey().FindStringSubmatch(l.key.Value); m != nil {
			l.epic, l.story = m[1], m[2]
		} else if m := epicKey().FindStringSubmatch(l.key.Value); m != nil && m[2] == "" {
			s.epics[m[1]] = l
			continue
		}
		s.stories, s.keys[l.key.Value] = append(s.stories, l), true
	}
	return nil
}

// storyHeading matches "Story 1.2: Title", and "Epic 1: Title".
var storyHeading = lazy.Compile(`^\W*(?i:story|epic)\s+(\d+[a-z]?(?:[.-]\d+[a-z]?)?)\W*`)

func (s *source) task(l line, text string, outlines map[string]string) plan.Task {
	t := plan.Task{ID: l.key.Value, Status: plan.ParseStatus(l.status.Value), File: s.Path, Line: l.key.Line}
	if epic, ok := s.epics[l.epic]; ok && t.Status == plan.Open && plan.ParseStatus(epic.status.Value) == plan.SetAside {
		t.Status = plan.SetAside
	}
	t.Body, t.Context = cmp.Or(text, outlines[l.epic+"."+l.story]), outlines[l.epic]
	heading, criteria := markdown.Summary(t.Body)
	slug := t.ID
	if m := storyKey().FindStringSubmatch(slug); m != nil {
		slug = cmp.Or(m[3], slug)
	}
	t.Title = cmp.Or(heading[len(storyHeading().FindString(heading)):], strings.ReplaceAll(slug, "-", " "))
	t.Criteria = criteria
	if t.Body == "" && l.story != "" && t.Status == plan.Open {
		message := t.ID + " has no story file and is in no list of epics, so the agent gets only its name"
		s.problems = append(s.problems, plan.Problem{File: s.Path, Line: t.Line, Severity: plan.Warning, Message: message})
	}
	return t
}

// readOutlines returns the text under each story's heading by "1.2", and what
// each epic says before its stories by "1". Of several, the longest counts.
func readOutlines(files plan.Files) map[string]string {
	outlines := map[string]string{}
	for _, data := range files {
		text := textfile.Text(data)
		var open markdown.Line
		number := ""
		finish := func(end int) {
			body, old := strings.TrimSpace(text[open.Start:end]), outlines[number]
			if number != "" && cmp.Or(len(body)-len(old), strings.Compare(body, old)) > 0 {
				outlines[number] = body
			}
			number = ""
		}
		for l := range markdown.Lines(text) {
			if l.Kind != markdown.Heading {
				continue
			}
			if m := storyHeading().FindStringSubmatch(l.Text); m != nil {
				finish(l.Start)
				open, number = l, strings.ReplaceAll(m[1], "-", ".")
			} else if l.Level <= open.Level {
				finish(l.Start)
			}
		}
		finish(len(text))
	}
	return outlines
}

func (s *source) Read(files plan.Files) (*plan.Plan, error) {
	doc, err := yamltext.ParseFile(s.Path, files)
	if err != nil {
		return nil, err
	}
	return s.File.Read(doc, files)
}

func (s *source) Folders() []string        { return s.folders }
func (s *source) Problems() []plan.Problem { return s.problems }

func (s *source) Owns(file string) bool {
	key, isMarkdown := strings.CutSuffix(path.Base(file), ".md")
	return file == s.Path || isMarkdown && s.keys[key] && slices.Contains(s.folders, path.Dir(file))
}

// Globs names each story, since its folder holds other files with names like theirs.
func (s *source) Globs() []string {
	globs := []string{plan.Literal(s.Path)}
	for _, l := range s.stories {
		globs = append(globs, plan.Literal(cmp.Or(l.file, path.Join(s.folders[0], l.key.Value+".md"))))
	}
	return globs
}
