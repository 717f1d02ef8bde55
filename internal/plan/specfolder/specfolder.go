// Package specfolder reads a plan that is a folder of numbered specs, NNNN-*.md,
// with a done.md that lists the finished ones.
package specfolder

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
	"ralph/internal/plan/splice"
)

// Folder says where a plan is. It is the [plan.Source] of what it reads.
type Folder struct {
	// Path is the folder of specs, and Done the list of finished ones.
	Path, Done string
	// Dir is the folder that the flow's files sit in.
	Dir string
}

var specName = lazy.Compile(`^\d{4}-.*\.(?i:md)$`)

// IsSpec reports whether a file name is that of a spec.
func IsSpec(name string) bool { return specName().MatchString(name) }

// Read reads the specs among files, in the order of their names.
func (f Folder) Read(files plan.Files) (*plan.Plan, error) {
	if err := plan.CheckCount(f.Path, len(files)-1); err != nil {
		return nil, err
	}
	p := &plan.Plan{
		Path: f.Path, Dir: f.Dir, Kind: plan.SpecFolder, Name: path.Base(f.Path),
		Tasks: make([]plan.Task, 0, len(files)), Files: plan.Files{f.Done: files[f.Done]}, Source: f,
	}
	finished := finishedNames(string(textfile.Decode(files[f.Done])))
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if files[file] == nil || file == f.Done || !f.Owns(file) {
			continue
		}
		name, text := path.Base(file), string(textfile.Decode(files[file]))
		t := plan.Task{
			ID: strings.TrimSuffix(name, path.Ext(name)), Body: markdown.Body(text), Status: plan.Open, File: file, Line: 1,
		}
		t.Title, t.Criteria = markdown.Summary(text)
		t.Title = cmp.Or(t.Title, t.ID)
		if finished[strings.ToLower(name)] {
			t.Status = plan.Done
		}
		p.Tasks, p.Files[file] = append(p.Tasks, t), files[file]
	}
	if len(p.Tasks) == 0 {
		return nil, fmt.Errorf("read plan %s: it holds no spec; add one named like 0001-first-step.md", f.Path)
	}
	return plan.New(p)
}

// finishedNames returns the file names in a done.md, in lower case. Folders do
// not count, since real lists hold the absolute paths of other machines.
func finishedNames(text string) map[string]bool {
	names := map[string]bool{}
	for line := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == '\r' || r == '\n' }) {
		entry := strings.TrimLeft(line, "-*+ \t")
		end := strings.LastIndex(entry, ".md")
		if end < 0 || strings.HasPrefix(entry, "[ ]") || strings.HasPrefix(entry, "<!--") || entry[0] == '#' {
			continue
		}
		entry = strings.TrimPrefix(entry[:end+len(".md")], "[x] ") // it may be quoted, a link or annotated
		names[strings.TrimLeft(entry[strings.LastIndexAny(entry, `/\`)+1:], "`*\"'")] = true
		if _, target, isLink := strings.Cut(entry, "]("); isLink {
			names[path.Base(target)] = true
		}
	}
	return names
}

// Globs matches the specs and the list of finished ones.
func (f Folder) Globs() []string {
	return []string{path.Join(plan.Literal(f.Path), "[0-9][0-9][0-9][0-9]-*.[Mm][Dd]"), plan.Literal(f.Done)}
}

// Owns reports whether file is a spec or the list of finished ones.
func (f Folder) Owns(file string) bool {
	return file == f.Done || path.Dir(file) == f.Path && IsSpec(path.Base(file))
}

// Folders returns the folder of specs.
func (f Folder) Folders() []string { return []string{f.Path} }

// Append adds a spec with the next number, which runs after all the others.
func (f Folder) Append(p *plan.Plan, t plan.NewTask, _ int) (plan.Files, error) {
	last := p.Tasks[len(p.Tasks)-1]
	number, _, _ := strings.Cut(last.ID, "-")
	name := plan.NextID(number, nil) + "-" + t.Slug() + ".md"
	if !IsSpec(name) {
		return nil, fmt.Errorf("no number of four digits is left after %s; start another folder", number)
	}
	text := "# " + t.Title + "\n" + markdown.Criteria(t.Criteria)
	return p.Files.With(path.Join(f.Path, name), splice.NewFile(p.Files[last.File], text)), nil
}

// Problems returns none: a spec is free text.
func (Folder) Problems() []plan.Problem { return nil }

// Mark appends the spec's path to the list of finished ones.
func (f Folder) Mark(p *plan.Plan, task int) (*plan.Plan, error) {
	t := p.Tasks[task]
	if t.Status == plan.Done {
		return p, nil
	}
	text := string(textfile.Decode(p.Files[f.Done]))
	newline := splice.Newline(text)
	line := "- " + t.File + newline
	if text != "" && !strings.HasSuffix(text, "\n") {
		line = newline + line
	}
	// Formatters want a blank line above a list.
	if last := text[strings.LastIndexByte(strings.TrimSuffix(text, "\n"), '\n')+1:]; strings.HasPrefix(last, "#") {
		line = newline + line
	}
	t.Status = plan.Done
	return p.Replace(task, t, p.Files.With(f.Done, splice.File(p.Files[f.Done], splice.Insert(len(text), line))), f), nil
}

// Unmark takes the lines that name the spec out of the list of finished ones.
func (f Folder) Unmark(p *plan.Plan, task int) plan.Files {
	var edits []splice.Edit
	at := 0
	for line := range strings.Lines(string(textfile.Decode(p.Files[f.Done]))) {
		if finishedNames(line)[strings.ToLower(path.Base(p.Tasks[task].File))] {
			edits = append(edits, splice.Edit{Start: at, End: at + len(line)})
		}
		at += len(line)
	}
	return p.Files.With(f.Done, splice.File(p.Files[f.Done], edits...))
}

// Adopt adds the files of new specs.
func (Folder) Adopt(p, from *plan.Plan, tasks []int) plan.Files {
	files := p.Files
	for _, j := range tasks {
		files = files.With(from.Tasks[j].File, from.Files[from.Tasks[j].File])
	}
	return files
}
