package draft

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/jsonplan"
	"ralph/internal/step"
)

// maxFaults bounds what is sent back about one answer.
const maxFaults = 20

// answerIn returns what an agent answered: the file that it was asked for, else
// a plan that it wrote, else the JSON in its final message, else nil.
func answerIn(r step.Result, given plan.Files, prompt string) []byte {
	for _, name := range append([]string{file}, slices.Sorted(maps.Keys(r.Left))...) {
		if left := r.Left[name]; len(bytes.TrimSpace(left)) > 0 && !bytes.Equal(left, given[name]) {
			return left
		}
	}
	if text := jsonIn(r.Message); text != "" && !strings.Contains(prompt, text) { // the prompt's example is no answer
		return []byte(text + "\n")
	}
	return nil
}

var (
	fencedJSON = lazy.Compile("(?ms)^\\s*```\\w*\\s*^\\s*([{\\[].*?)^\\s*```")
	bareJSON   = lazy.Compile(`(?s)(\[\s*)?\{\s*".*\}(\s*\])?`)
)

// jsonIn returns the longest fenced block of a message that looks like JSON, or
// without one whatever stands between the outermost braces.
func jsonIn(message string) string {
	longest := ""
	for _, block := range fencedJSON().FindAllStringSubmatch(message, -1) {
		if len(block[1]) > len(longest) {
			longest = block[1]
		}
	}
	if longest == "" {
		longest = bareJSON().FindString(message)
	}
	return strings.TrimSpace(longest)
}

// judge returns the plan that an answer amounts to, or what is wrong with it.
func (d Drafter) judge(ctx context.Context, b Brief, answer []byte) (p *plan.Plan, faults []string) {
	if answer == nil {
		return nil, []string{"there is no answer: " + file + " was not written, and the final message holds no JSON"}
	}
	p, err := jsonplan.Read(file, plan.Files{file: answer})
	if err == nil && b.Existing != nil {
		p, faults = withDependencies(b, p)
	} else if err == nil {
		faults = append(storyFaults(p), d.branchFaults(ctx, p.Branch)...)
		p, err = jsonplan.Read(b.Path, plan.Files{b.Path: answer})
	}
	if err != nil {
		return nil, []string{err.Error()}
	}
	return p, faults[:min(len(faults), maxFaults)]
}

// storyFaults holds a new plan to more than one that a person wrote.
func storyFaults(p *plan.Plan) (faults []string) {
	if len(p.Tasks) == 0 {
		return []string{"the plan has no stories"}
	}
	for _, problem := range p.Validate() {
		if problem.Severity == plan.Error {
			faults = append(faults, problem.String())
		}
	}
	for _, t := range p.Tasks {
		fault := func(text string) {
			faults = append(
				faults, plan.Problem{File: t.File, Line: t.Line, Severity: plan.Error, Message: t.ID + " " + text}.String(),
			)
		}
		if t.Status != plan.Open {
			fault(`is marked as finished; give it "passes": false, or leave it out`)
		}
		if len(t.Criteria)+len(t.Steps) == 0 {
			fault("has no acceptanceCriteria; say what must be true when it is done")
		}
	}
	return faults
}

// branchFaults refuses a branch that a run could not start on.
func (d Drafter) branchFaults(ctx context.Context, name string) []string {
	if current, _ := d.Repo.Branch(ctx); name == "" || name == current {
		return nil
	}
	if !d.Repo.ValidBranch(ctx, name) {
		return []string{fmt.Sprintf("%q cannot be the name of a git branch; choose another branchName", name)}
	}
	if tip, _ := d.Repo.Resolve(ctx, git.BranchRef(name)); tip != "" { // a run asks git again
		return []string{fmt.Sprintf("the branch %s exists already; choose another branchName", name)}
	}
	return nil
}

// withDependencies returns the existing plan with the dependencies that an answer
// adds. Nothing else of the answer counts.
func withDependencies(b Brief, answer *plan.Plan) (_ *plan.Plan, faults []string) {
	if !answer.Declared {
		return nil, []string{`no task has a "dependsOn" list`}
	}
	ids := map[string][]string{}
	for _, t := range b.Open() {
		said, ok := answer.Task(t.Key)
		if !ok {
			said, ok = answer.Lookup(t.ID)
		}
		if !ok {
			faults = append(faults, t.ID+" is missing; give every open task an entry")
		}
		ids[t.Key] = slices.Clone(t.DependsOn)
		for _, id := range said.DependsOn {
			if !slices.Contains(ids[t.Key], id) {
				ids[t.Key] = append(ids[t.Key], id)
			}
		}
	}
	p, err := b.Existing.SetDependencies(ids)
	if err != nil {
		return nil, []string{err.Error()}
	}
	// Errors that the plan had before are not the agent's. Their lines have moved.
	old := map[string]bool{}
	for _, problem := range b.Existing.Validate() {
		old[lineNumber().ReplaceAllString(problem.Message, "")] = true
	}
	for _, problem := range p.Validate() {
		if problem.Severity == plan.Error && !old[lineNumber().ReplaceAllString(problem.Message, "")] {
			faults = append(faults, problem.Message)
		}
	}
	return p, faults
}

var lineNumber = lazy.Compile(`:\d+;`)
