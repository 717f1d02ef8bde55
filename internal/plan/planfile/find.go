package planfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ralph/internal/plan"

	"ralph/internal/plan/specfolder"
	"ralph/internal/plan/taskfolder"
)

// ErrNone says that no plan is in any of the usual places.
var ErrNone = errors.New(
	`no plan found; write a prd.json, have one drafted with 'ralph plan "a goal"', or name one with --plan`)

// The usual places, below both the current folder and the root.
var (
	jsonPlaces = []string{
		"prd.json", "scripts/ralph/prd.json", "ralph/prd.json", "tasks/prd.json", ".ralph/prd.json", "plans/prd.json",
	}
	folderPlaces = []string{"docs/specs/*", "docs/tasks", "specs"}
	otherPlaces  = []string{
		"prd.md", "fix_plan.md", "@fix_plan.md", "implementation_plan.md", "plan.md", "tasks.md", "todo.md",
		".ralph/prd.md", ".ralph/fix_plan.md", ".ralph/@fix_plan.md",
		"specs/*/tasks.md", ".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md", "docs/plans/*.md",
		".taskmaster/tasks/tasks.json", "tasks/tasks.json", ".planning/phases", "backlog", ".backlog",
		"_bmad-output/implementation-artifacts/sprint-status.yaml", "_bmad-output/sprint-status.yaml",
		"docs/sprint-artifacts/sprint-status.yaml", "docs/implementation-artifacts/sprint-status.yaml",
		"docs/stories/sprint-status.yaml", "docs/sprint-status.yaml", "sprint-status.yaml",
		"tasks.yaml", "tasks.yml", "prd.yaml", "prd.yml", ".ralphy/tasks.yaml",
	}
)

// Find reads the plan to work on. It looks for prd.json, then for task folders,
// then for all the others, and stops at the first kind it finds. Of several it
// takes the only unfinished one; it lists them rather than guess.
// cwd is the current folder, absolute or relative to root.
func Find(root, cwd string, options Options) (*plan.Plan, error) {
	c, err := find(root, cwd, options)
	switch {
	case err != nil:
		return nil, err
	case c.isProse():
		return nil, ErrNone
	default:
		return c.open()
	}
}

// Locate returns the path that Find would read. What has no rival is not read, and so
// may turn out to be no plan.
func Locate(root, cwd string) (string, error) {
	c, err := find(root, cwd, Options{})
	return c.name, err
}

func find(root, cwd string, options Options) (candidate, error) {
	if rel, err := filepath.Rel(root, cwd); err == nil && filepath.IsAbs(cwd) {
		cwd = filepath.ToSlash(rel)
	}
	if !filepath.IsLocal(cwd) {
		cwd = "."
	}
	lacksTasks := func(dir string) bool {
		return !holds(root, path.Join(dir, "tasks"), taskfolder.IsTask) && !holds(root, dir, taskfolder.IsTask) &&
			!holds(root, dir, specfolder.IsSpec)
	}
	others := slices.Clone(otherPlaces)
	if dir := backlogFolder(root); dir != "" {
		others = append(others, strings.ToLower(dir))
	}
	names, doubtful := search(root, cwd, jsonPlaces), false
	if len(names) == 0 {
		names = slices.DeleteFunc(search(root, cwd, folderPlaces), lacksTasks)
	}
	if len(names) == 0 {
		names, doubtful = search(root, cwd, others), true
	}
	found := make([]candidate, len(names))
	for i, name := range names {
		open := sync.OnceValues(func() (*plan.Plan, error) { return Open(root, name, options) })
		found[i] = candidate{name: name, open: open, doubtful: doubtful}
	}
	if len(found) > 1 {
		found = slices.DeleteFunc(found, candidate.isProse)
	}
	return choose(found)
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

// A candidate is something at one of the usual places. It is read only if need be.
type candidate struct {
	name string
	open func() (*plan.Plan, error)
	// doubtful says that other files than plans have such a name.
	doubtful bool
}

// isProse reports whether it only has the name of a plan. One with a fault is a plan.
func (c candidate) isProse() bool {
	if !c.doubtful {
		return false
	}
	_, err := c.open()
	return errors.Is(err, plan.ErrNoTasks)
}

// choose never passes over a plan that has a fault, which may hide open work.
func choose(found []candidate) (candidate, error) {
	switch len(found) {
	case 0:
		return candidate{}, ErrNone
	case 1:
		return found[0], nil
	}
	chosen := found[0]
	var unfinished []string
	var faults []error
	for _, c := range found {
		p, err := c.open()
		if err == nil {
			err = p.Refusal()
		}
		if err != nil || p.Unfinished() {
			chosen, unfinished, faults = c, append(unfinished, c.name), append(faults, err)
		}
	}
	if len(unfinished) > 1 {
		several := fmt.Errorf("several unfinished plans: %s; choose one with --plan", strings.Join(unfinished, ", "))
		return candidate{}, errors.Join(cmp.Or(faults...), several)
	}
	return chosen, nil
}
