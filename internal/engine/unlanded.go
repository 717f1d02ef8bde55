package engine

import (
	"fmt"
	"path"
	"slices"

	"ralph/internal/step"
)

// unlanded returns warnings of code that the checks see and that does not land
// with the work, so that their passing proves less than it seems to.
func unlanded(s step.Step, work step.Work, p step.Product) (warnings []string) {
	paths := work.Paths()
	ignored := slices.DeleteFunc(slices.Clone(p.Ignored), func(name string) bool {
		kind := path.Ext(name)
		return kind == "" || !slices.ContainsFunc(paths, func(code string) bool { return path.Ext(code) == kind })
	})
	if len(ignored) > 0 {
		warnings = append(warnings, fmt.Sprintf("the agent wrote %s, which git ignores: the checks see it, but it does not land; if it is source, mend .gitignore and add it", firstOf(ignored)))
	}
	rewritten := slices.DeleteFunc(slices.Clone(p.Rewritten), func(name string) bool { return !slices.Contains(paths, name) })
	if s.Kind == step.Check && len(rewritten) > 0 {
		warnings = append(warnings, fmt.Sprintf("a check rewrote the agent's %s, and what a check writes does not land; use one that only reports, without --fix or --write", firstOf(rewritten)))
	}
	return warnings
}

// firstOf names the first of some files, and counts the rest.
func firstOf(names []string) string {
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > 1 {
		return fmt.Sprintf("%s (and %d more)", names[0], len(names)-1)
	}
	return names[0]
}
