package planfile

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/plan/specfolder"
	"ralph/internal/plan/taskfolder"
)

// ErrNone says that no plan is in any of the usual places.
var ErrNone = errors.New(`no plan found; write a prd.json, have one drafted with 'ralph plan "a goal"', or name one with --plan`)

// The usual places, below both the current folder and the root.
var (
	jsonPlaces     = []string{"prd.json", "scripts/ralph/prd.json", "ralph/prd.json", "tasks/prd.json", ".ralph/prd.json", "plans/prd.json"}
	folderPlaces   = []string{"docs/specs/*", "docs/tasks", "specs"}
	markdownPlaces = []string{
		"prd.md", "fix_plan.md", "@fix_plan.md", "implementation_plan.md", "plan.md", "tasks.md", "todo.md",
		".ralph/prd.md", ".ralph/fix_plan.md", ".ralph/@fix_plan.md",
		"specs/*/tasks.md", ".kiro/specs/*/tasks.md", "docs/plans/*.md",
	}
)

// Find returns the path of the plan to work on. It looks for prd.json, then for
// task folders, then for Markdown plans, and stops at the first kind it finds.
// Of several it takes the only unfinished one; it lists them rather than guess.
// cwd is the current folder, absolute or relative to root.
func Find(root, cwd string) (string, error) {
	if rel, err := filepath.Rel(root, cwd); err == nil && filepath.IsAbs(cwd) {
		cwd = filepath.ToSlash(rel)
	}
	if !filepath.IsLocal(cwd) {
		cwd = "."
	}
	hasTasks := func(dir string) bool {
		return holds(root, path.Join(dir, "tasks"), taskfolder.IsTask) || holds(root, dir, taskfolder.IsTask) ||
			holds(root, dir, specfolder.IsSpec)
	}
	isPlan := func(file string) bool { // these names are also used for prose
		_, err := Open(root, file, Options{})
		return err == nil
	}
	for _, group := range []struct {
		places []string
		counts func(string) bool
	}{{jsonPlaces, func(string) bool { return true }}, {folderPlaces, hasTasks}, {markdownPlaces, isPlan}} {
		found := slices.DeleteFunc(search(root, cwd, group.places), func(name string) bool { return !group.counts(name) })
		if len(found) > 0 {
			return choose(root, found)
		}
	}
	return "", ErrNone
}

// search returns what is at the places, once each however it is linked.
func search(root, cwd string, places []string) []string {
	var found []string
	var infos []os.FileInfo
	for _, dir := range slices.Compact([]string{path.Clean(cwd), "."}) {
		for _, place := range places {
			for _, name := range match(root, dir, place) {
				info, err := os.Stat(filepath.Join(root, name))
				if err == nil && !slices.ContainsFunc(infos, func(seen os.FileInfo) bool { return os.SameFile(seen, info) }) {
					found, infos = append(found, name), append(infos, info)
				}
			}
		}
	}
	return found
}

// match returns the paths below dir that fit a lower-case pattern in any letter case.
func match(root, dir, pattern string) []string {
	first, rest, deeper := strings.Cut(pattern, "/")
	entries, _ := os.ReadDir(filepath.Join(root, dir)) // what cannot be listed holds nothing
	var found []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if ok, _ := path.Match(first, strings.ToLower(entry.Name())); ok && deeper {
			found = append(found, match(root, name, rest)...)
		} else if ok {
			found = append(found, name)
		}
	}
	return found
}

// choose counts a plan that cannot be read as unfinished, so that its error is seen.
func choose(root string, found []string) (string, error) {
	if len(found) == 1 {
		return found[0], nil
	}
	unfinished := slices.DeleteFunc(slices.Clone(found), func(name string) bool {
		p, err := Open(root, name, Options{})
		return err == nil && !p.Unfinished()
	})
	if len(unfinished) > 1 {
		return "", fmt.Errorf("several unfinished plans: %s; choose one with --plan", strings.Join(unfinished, ", "))
	}
	return append(unfinished, found...)[0], nil
}
