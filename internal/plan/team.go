package plan

import (
	"slices"
	"strings"
)

var (
	storyTypes     = []string{"backend", "frontend", "fullstack", "infra", "data"}
	modelTiers     = []string{"opus", "sonnet", "haiku"}
	branchPrefixes = []string{"feature/", "fix/", "hotfix/", "chore/"}
)

// teamProblems applies the rules of the team format. What the flow has a default
// for, and what is only house style, is a warning.
func (p *Plan) teamProblems() []Problem {
	var problems []Problem
	report := func(severity Severity, message string) {
		problems = append(problems, Problem{File: p.Path, Line: 1, Severity: severity, Message: message})
	}
	if p.Name == "" {
		report(Warning, `the plan has no "name"`)
	}
	if p.Branch == "" {
		report(Warning, `the plan has no "branch", so it runs on the current one`)
	} else if !slices.ContainsFunc(branchPrefixes, func(s string) bool { return strings.HasPrefix(p.Branch, s) }) {
		report(Warning, "branch "+p.Branch+" starts with none of "+strings.Join(branchPrefixes, ", "))
	}
	if len(p.Tasks) == 0 {
		report(Error, "the list of stories is empty; add one")
	}
	for _, t := range p.Tasks {
		problems = append(problems, t.storyProblems()...)
		problems = append(problems, t.staffProblems()...)
	}
	return problems
}

func (t Task) storyProblems() []Problem {
	var problems []Problem
	if !t.HasID() {
		problems = append(problems, t.problem(Error, `story %s has no "id"; add one`, t.ID))
	}
	if t.Type != "" && !slices.Contains(storyTypes, t.Type) {
		problems = append(
			problems,
			t.problem(Error, "%s has unknown type %q; use one of %s", t.ID, t.Type, strings.Join(storyTypes, ", ")),
		)
	}
	if len(t.Criteria) == 0 {
		return append(
			problems, t.problem(Error, `%s has no "acceptance_criteria"; list what must hold when it is done`, t.ID),
		)
	}
	if !strings.Contains(strings.ToLower(strings.Join(t.Criteria, " ")), "typecheck") {
		problems = append(problems, t.problem(Warning, `%s has no "Typecheck passes" criterion`, t.ID))
	}
	if (t.Type == "frontend" || t.Type == "fullstack") && !t.WantsBrowser() {
		problems = append(
			problems, t.problem(Warning, `%s is a %s story with no "Verify in browser" criterion`, t.ID, t.Type),
		)
	}
	return problems
}

func (t Task) staffProblems() []Problem {
	var problems []Problem
	for _, phase := range []struct {
		name, model string
		roles       []string
	}{
		{"design", t.Models.Design, nil}, // a story may well have no designer
		{"implement", t.Models.Implement, t.Team.Implement},
		{"review", t.Models.Review, t.Team.Review},
	} {
		if phase.model != "" && !slices.Contains(modelTiers, phase.model) {
			problems = append(problems, t.problem(Error, "%s has unknown model %q in models.%s; use one of %s",
				t.ID, phase.model, phase.name, strings.Join(modelTiers, ", ")))
		}
		if phase.roles != nil && len(phase.roles) == 0 {
			problems = append(
				problems,
				t.problem(Error, "%s has an empty team.%s; name a role, or remove the key for the default", t.ID, phase.name),
			)
		}
	}
	if len(t.Team.Design) > 0 && (t.Type == "backend" || t.Type == "infra" || t.Type == "data") {
		problems = append(
			problems, t.problem(Warning, "%s lists designers, but design is skipped for %s stories", t.ID, t.Type),
		)
	}
	return problems
}
