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
			problems = append(problems, t.problem(Error, "duplicate id %s, first used at %s:%d; give each task its own", t.ID, other.File, other.Line))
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

// Omissions returns the first few problems that leave written work undone even
// when every task is done.
func (p *Plan) Omissions() []Problem {
	const shown = 5
	if p.Source == nil {
		return nil
	}
	omissions := slices.DeleteFunc(slices.Clone(p.Source.Problems()), func(problem Problem) bool { return !problem.Omits })
	slices.SortStableFunc(omissions, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if more := len(omissions) - shown; more > 1 {
		rest := Problem{File: p.Path, Severity: Warning, Message: fmt.Sprintf("work is left out in %d more places; 'ralph validate' lists them", more)}
		return append(omissions[:shown], rest)
	}
	return omissions
}

func (p *Plan) dependencyProblems() []Problem {
	var problems []Problem
	for i, t := range p.Tasks {
		for _, id := range t.DependsOn {
			switch j, ok := p.resolve(i, id); {
			case !ok:
				problem := t.problem(Error, "%s depends on unknown task %q; correct the id or remove it", t.ID, id)
				// Real plans list libraries, and task files list tasks of other specs. Only
				// what reads like a mistyped id would make an open task run too early.
				problem.Fatal = t.Status == Open && p.Kind != TaskFolder && (p.Kind == TeamStories || idPrefix(id) == idPrefix(t.ID))
				problems = append(problems, problem)
			case t.Status == Open && p.Tasks[j].Status == Cancelled:
				problems = append(problems, t.problem(Warning, "%s depends on %s, which is cancelled, and will run without it", t.ID, id))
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
			problem := t.problem(Error, "dependency cycle: %s -> %s; remove one of these dependencies", strings.Join(ids, " -> "), t.ID)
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
