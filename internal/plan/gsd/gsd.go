// Package gsd reads the plans of GSD (Get Shit Done): PLAN.md files whose tasks
// are <task> blocks, alone or in a folder for each phase.
//
// GSD has no mark for one task: a plan is done once a SUMMARY.md stands beside
// it. So a block gets a status attribute, and the last one brings the summary.
package gsd

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// Scope is how much of a project a path takes in.
type Scope int

// The scopes.
const (
	File   Scope = iota // one plan
	Phase               // a folder of plans
	Phases              // a folder of such folders
)

// Place says where the plans are.
type Place struct {
	Path  string
	Scope Scope
}

const planEnding, summaryEnding = "PLAN.md", "SUMMARY.md"

// IsPlan reports whether a file name is that of a plan in a phase.
func IsPlan(name string) bool {
	return strings.HasSuffix(name, "-"+planEnding) && strings.ContainsAny(name[:1], "0123456789")
}

// summaryOf returns the file that says a plan is done. That is "" for a plan
// that GSD would not know, where a SUMMARY.md may well be something else.
func summaryOf(file string) string {
	stem, ok := strings.CutSuffix(file, planEnding)
	if ok && (IsPlan(path.Base(file)) || strings.Contains("/"+file, "/.planning/")) {
		return stem + summaryEnding
	}
	return ""
}

type source struct {
	Place
	tasks    []location // as the plan's
	problems []plan.Problem
}

// location is where a task is. The tasks of its document start at first.
type location struct {
	*document
	first int
}

// Read reads the plans among files: by phase, then wave, then name.
func (at Place) Read(files plan.Files) (*plan.Plan, error) {
	s := &source{Place: at}
	p := &plan.Plan{Path: at.Path, Dir: at.Path, Kind: plan.Checklist, Files: plan.Files{}, Source: s}
	if at.Scope != Phase {
		p.Dir = path.Dir(at.Path)
	}
	var documents []*document
	for file, data := range files {
		if data != nil && s.holds(file) {
			documents = append(documents, parse(file, string(textfile.Decode(data))))
		}
	}
	if len(documents) == 0 {
		return nil, plan.Missing(at.Path)
	}
	phase := func(d *document) string { // 02.1-fix comes after 02-api
		number, _, _ := strings.Cut(path.Base(path.Dir(d.file)), "-")
		return plan.SortKey(number)
	}
	slices.SortFunc(documents, func(a, b *document) int {
		return cmp.Or(cmp.Compare(phase(a), phase(b)), a.wave-b.wave, cmp.Compare(a.file, b.file))
	})
	for _, d := range documents {
		if err := markdown.CheckEndings(d.text); err != nil {
			return nil, fmt.Errorf("read plan %s: %w", d.file, err)
		}
		if at.Scope == File && len(d.blocks) == 0 {
			if len(d.problems) > 0 {
				return nil, fmt.Errorf("read plan %s: line %d: %s", d.file, d.problems[0].Line, d.problems[0].Message)
			}
			return nil, fmt.Errorf("read plan %s: %w; restore its <task> blocks", d.file, plan.ErrNoTasks)
		}
		s.add(p, d, files)
	}
	return plan.New(p)
}

func (s *source) add(p *plan.Plan, d *document, files plan.Files) {
	series := ""
	if s.Scope != File {
		series = strings.TrimSuffix(path.Base(d.file), "-"+planEnding) + "."
	}
	p.Files[d.file] = files[d.file]
	summary := summaryOf(d.file)
	if summary != "" {
		p.Files[summary] = files[summary]
	}
	at := location{d, len(p.Tasks)}
	for _, t := range d.tasks(series) {
		if files[summary] != nil && t.Status == plan.Open {
			t.Status = plan.Done
		}
		t.Title = cmp.Or(t.Title, path.Base(d.file))
		p.Tasks, s.tasks = append(p.Tasks, t), append(s.tasks, at)
	}
	if files[summary] == nil {
		s.problems = slices.Concat(s.problems, d.problems, d.strandedBoxes())
	}
}

// holds reports whether a file is one of the plans.
func (at Place) holds(file string) bool {
	switch at.Scope {
	case Phase:
		return path.Dir(file) == at.Path && IsPlan(path.Base(file))
	case Phases:
		return path.Dir(path.Dir(file)) == at.Path && IsPlan(path.Base(file))
	default:
		return file == at.Path
	}
}

// Owns reports whether a file is one of the plans, or the summary of one.
func (at Place) Owns(file string) bool {
	if stem, ok := strings.CutSuffix(file, summaryEnding); ok && at.holds(stem+planEnding) {
		return summaryOf(stem+planEnding) == file
	}
	return at.holds(file)
}

// Folders returns where plans and summaries appear.
func (at Place) Folders() []string {
	return []string{[...]string{File: path.Dir(at.Path), Phase: at.Path, Phases: at.Path + "/*"}[at.Scope]}
}

func (s *source) Globs() []string {
	const names = "[0-9]*-{" + planEnding + "," + summaryEnding + "}"
	switch {
	case s.Scope == Phase:
		return []string{path.Join(plan.Literal(s.Path), names)}
	case s.Scope == Phases:
		return []string{path.Join(plan.Literal(s.Path), "*", names)}
	case summaryOf(s.Path) == "":
		return []string{plan.Literal(s.Path)}
	}
	return []string{plan.Literal(s.Path), plan.Literal(summaryOf(s.Path))}
}

func (s *source) Problems() []plan.Problem { return s.problems }
