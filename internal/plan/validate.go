package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Severity says whether a problem fails validation.
type Severity string

// The severities of a problem.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note" // no fault, but worth knowing
)

// Problem is one fault of a plan.
type Problem struct {
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Severity Severity `json:"severity,omitempty"`
	Message  string   `json:"message,omitempty"`
	// Fatal says the plan is not safe to run.
	Fatal bool `json:"fatal,omitempty"`
	// Omits says the plan holds work that is not among its tasks.
	Omits bool `json:"omits,omitempty"`
}

// Unplaced returns the problem of open work that Ralph cannot make a task of.
// It stops a run, which would otherwise call the plan complete without it.
func Unplaced(file string, line int, format string, args ...any) Problem {
	message := fmt.Sprintf(format, args...)
	return Problem{File: file, Line: line, Severity: Error, Message: message, Fatal: true, Omits: true}
}

// Remark returns a note on what a run leaves as it is, and says so.
func Remark(file string, line int, format string, args ...any) Problem {
	return Problem{File: file, Line: line, Severity: Note, Message: fmt.Sprintf(format, args...), Omits: true}
}

// Place returns the file, and the line if there is one.
func (p Problem) Place() string {
	if p.Line > 0 {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return p.File
}

// String formats the problem as compilers do, with control characters blanked.
func (p Problem) String() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%s: %s: %s", p.Place(), p.Severity, p.Message))
}

func (t Task) problem(severity Severity, format string, args ...any) Problem {
	return Problem{File: t.File, Line: t.Line, Severity: severity, Message: fmt.Sprintf(format, args...)}
}

// Validate returns every problem of the plan, by file and line.
func (p *Plan) Validate() []Problem {
	var problems []Problem
	if p.Source != nil {
		problems = slices.Clone(p.Source.Problems())
	}
	if len(p.Tasks) == 0 && p.Kind != TeamStories {
		problems = append(problems, Problem{File: p.Path, Severity: Warning, Message: "the task list is empty"})
	}
	for i, t := range p.Tasks {
		if first := p.index().byID[t.ID]; t.HasID() && first[0] != i {
			other := p.Tasks[first[0]]
			problems = append(
				problems,
				t.problem(Error, "duplicate id %s, first used at %s:%d; give each task its own", t.ID, other.File, other.Line),
			)
		}
	}
	problems = slices.Concat(problems, p.dependencyProblems(), p.cycleProblems())
	if p.Kind == TeamStories {
		problems = append(problems, p.teamProblems()...)
	}
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return problems
}

// Refusal returns the faults that make the plan unsafe to run, or to call
// complete, as one error; nil if there are none.
func (p *Plan) Refusal() error {
	const shown = 5
	var faults []string
	for _, problem := range p.Validate() {
		if problem.Fatal && len(faults) < shown {
			faults = append(faults, problem.String())
		}
	}
	if len(faults) == 0 {
		return nil
	}
	err := fmt.Errorf("%s\nMend the plan", strings.Join(faults, "\n"))
	return &Pointer{Err: err, Verb: "validate", Tells: "lists every problem"}
}

// Omissions returns the first few places where written work stays undone even
// when a run has done all that is due. Only is as in [Task.Due].
func (p *Plan) Omissions(only string) []Problem {
	const shown = 5
	if p.Source == nil {
		return nil
	}
	omissions := slices.DeleteFunc(slices.Clone(p.Source.Problems()), func(q Problem) bool { return !q.Omits })
	slices.SortStableFunc(omissions, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if more := len(omissions) - shown; more > 1 {
		message := fmt.Sprintf("work is left out in %d more places; validate the plan to see them all", more)
		omissions = append(omissions[:shown], Problem{File: p.Path, Severity: Warning, Message: message})
	}
	aside := slices.DeleteFunc(p.SetAside(), func(t Task) bool { return t.Key == only })
	if len(aside) == 0 {
		return omissions
	}
	names := make([]string, len(aside))
	for i, t := range aside {
		names[i] = fmt.Sprintf("%s (%.40s)", t.ID, t.Title)
	}
	return append(omissions, aside[0].problem(Note, "set aside: %s; --task ID runs one", Few(names)))
}

// SetAside returns the tasks that run only when the user names them.
func (p *Plan) SetAside() []Task {
	var tasks []Task
	for _, t := range p.Tasks {
		if t.Status == SetAside {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// Few lists the first of some names, and counts the rest.
func Few(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func (p *Plan) dependencyProblems() []Problem {
	const without = "%s depends on %s, which is %s, and will run without it"
	var problems []Problem
	for i, t := range p.Tasks {
		for _, id := range t.DependsOn {
			switch j, ok := p.resolve(i, id); {
			case !ok:
				problem := t.problem(Error, "%s depends on unknown task %q; correct the id or remove it", t.ID, id)
				// Real plans list libraries, and task files list tasks of other specs. Only
				// what reads like a mistyped id would make an open task run too early.
				problem.Fatal = t.Status == Open && p.Kind != TaskFolder &&
					(p.Kind == TeamStories || idPrefix(id) == idPrefix(t.ID))
				problems = append(problems, problem)
			case t.Status == Open && p.Tasks[j].Status == Cancelled:
				problems = append(problems, t.problem(Warning, without, t.ID, id, "cancelled"))
			case t.Status == Open && p.Tasks[j].Status == SetAside:
				problems = append(problems, t.problem(Warning, without, t.ID, id, "set aside"))
			}
		}
	}
	return problems
}

func idPrefix(id string) string {
	if digit := strings.IndexAny(id, "0123456789"); digit >= 0 {
		id = id[:digit]
	}
	return looseID(id)
}

// cycleProblems reports the cycles among open tasks, which are fatal, and then
// those that a done task has already broken.
func (p *Plan) cycleProblems() []Problem {
	var problems []Problem
	reported := make([]bool, len(p.Tasks))
	for _, onlyOpen := range []bool{true, false} {
		skip := func(i int) bool { return reported[i] || onlyOpen && p.Tasks[i].Status != Open }
		for _, cycle := range findCycles(p.graph().declared, skip) {
			ids := make([]string, len(cycle))
			for n, i := range cycle {
				ids[n], reported[i] = p.Tasks[i].ID, true
			}
			t := p.Tasks[cycle[0]]
			problem := t.problem(
				Error, "dependency cycle: %s -> %s; remove one of these dependencies", strings.Join(ids, " -> "), t.ID,
			)
			if len(cycle) == 1 {
				problem.Message = t.ID + " depends on itself, which is a cycle; remove that dependency"
			}
			problem.Fatal = onlyOpen
			problems = append(problems, problem)
		}
	}
	return problems
}

// findCycles returns cycles that share no task, so its result is never larger
// than the plan. It returns none only if there is none.
func findCycles(all []needs, skip func(int) bool) [][]int {
	var (
		cycles [][]int
		trail  []int
		seen   = make([]bool, len(all))
		depth  = make([]int, len(all)) // from 1 while on the trail
		taken  int                     // the trail up to here is out of reach: a cycle ends there
		visit  func(int)
	)
	visit = func(i int) {
		trail = append(trail, i)
		seen[i], depth[i] = true, len(trail)
		for _, j := range all[i].tasks {
			switch {
			case depth[j] > taken:
				cycles, taken = append(cycles, slices.Clone(trail[depth[j]-1:])), len(trail)
			case !seen[j] && !skip(j):
				visit(j)
			}
		}
		trail, depth[i] = trail[:len(trail)-1], 0
		taken = min(taken, len(trail))
	}
	for i := range all {
		if !seen[i] && !skip(i) {
			visit(i)
		}
	}
	return cycles
}
