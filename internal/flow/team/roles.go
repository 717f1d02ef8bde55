package team

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ralph/internal/flow"
	"ralph/internal/plan"
)

// agentsDir holds the user's own prompts for roles.
const agentsDir = ".claude/agents/"

// staffOf returns a story's team, with the defaults and each role once.
func staffOf(task plan.Task) plan.Team {
	team := plan.Team{
		Design:    distinct(task.Team.Design),
		Implement: distinct(task.Team.Implement),
		Review:    distinct(task.Team.Review),
	}
	if slices.Contains([]string{"backend", "infra", "data"}, strings.ToLower(task.Type)) {
		team.Design = nil
	}
	if len(team.Implement) == 0 {
		team.Implement = []string{"Senior Developer"}
	}
	if len(team.Review) == 0 {
		team.Review = []string{"Code Reviewer"}
	}
	return team
}

func distinct(roles []string) []string {
	var kept []string
	for _, role := range roles {
		if strings.TrimSpace(role) != "" &&
			!slices.ContainsFunc(kept, func(have string) bool { return slug(have) == slug(role) }) {
			kept = append(kept, role)
		}
	}
	return kept
}

// slug returns a role as part of a file's name: "UX Researcher" is ux-researcher.
func slug(role string) string {
	return flow.FileName(strings.Join(strings.Fields(strings.ToLower(role)), "-"))
}

// aliases returns the slugs that a role answers to, its own first.
func aliases(role string) []string {
	const reviewer, checker = "code-reviewer", "reality-checker"
	switch own := slug(role); own {
	case reviewer:
		return []string{reviewer, checker}
	case checker:
		return []string{checker, reviewer}
	default:
		return []string{own}
	}
}

// persona returns the opening of a role's prompt: the user's, else Ralph's,
// else one made from the role's name.
func persona(t flow.Turn, role string) string {
	if file := ownPersona(t, role); file != "" {
		return t.Persona(file).Text
	}
	for _, name := range aliases(role) {
		if text, err := embedded.ReadFile("roles/" + name + ".md"); err == nil {
			return strings.TrimSpace(string(text))
		}
	}
	return "You are the team's " + flow.Line(role) + ". Bring to this story what an experienced specialist " +
		"in that role would notice and others would miss, and hold the work to the standards of your field."
}

// ownPersona returns the user's file for a role, known by its name or by the
// name in its front matter, or "".
func ownPersona(t flow.Turn, role string) string {
	files := slices.Sorted(maps.Keys(t.Files))
	for _, name := range aliases(role) {
		for _, file := range files {
			if !strings.HasPrefix(file, agentsDir) {
				continue
			}
			p := t.Persona(file)
			if p.Text != "" &&
				(slug(strings.TrimSuffix(path.Base(file), path.Ext(file))) == name || slug(p.Name) == name) {
				return file
			}
		}
	}
	return ""
}

// ownPersonas returns the user's files for the roles of the open stories.
func ownPersonas(t flow.Turn) []string {
	roles, files := map[string]bool{}, map[string]bool{}
	for _, task := range t.Plan.Tasks {
		if task.Status != plan.Open {
			continue
		}
		team := staffOf(task)
		for _, role := range slices.Concat(team.Design, team.Implement, team.Review) {
			roles[role] = true
		}
	}
	for role := range roles {
		files[ownPersona(t, role)] = true
	}
	delete(files, "")
	return slices.Sorted(maps.Keys(files))
}
