package planfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/backlog"
	"ralph/internal/plan/gsd"
)

// This file reads what other tools keep beside their plans. None of it is part
// of the plan: it is read when the plan is opened, and never written.

// currentTag returns the tag that Task Master is at, for a file in its place; else "".
func currentTag(root, file string) (string, error) {
	dir := home(path.Dir(file))
	if path.Base(dir) != ".taskmaster" {
		if !strings.EqualFold(path.Base(file), "tasks.json") {
			return "", nil
		}
		dir = path.Join(dir, ".taskmaster")
	}
	var settings struct {
		CurrentTag string
		Global     struct{ DefaultTag string }
	}
	tag := ""
	for _, name := range []string{path.Join(dir, "state.json"), path.Join(dir, "config.json")} {
		data, err := readFile(root, name)
		if err != nil {
			return "", err
		}
		if data == nil || tag != "" {
			continue
		}
		if err := json.Unmarshal(textfile.Decode(data), &settings); err != nil {
			return "", fmt.Errorf("read Task Master's current tag from %s: %w; correct the file", name, err)
		}
		tag = cmp.Or(settings.CurrentTag, settings.Global.DefaultTag)
	}
	return tag, nil
}

// backlogRootConfig is Backlog.md's configuration where it is not in the backlog's folder.
const backlogRootConfig = "backlog.config.yml"

// backlogFolder returns the folder that a configuration in the root names, or "".
func backlogFolder(root string) string {
	data, _ := readFile(root, backlogRootConfig) // opening the folder reports a fault
	if c, _ := backlog.ReadConfig(data); filepath.IsLocal(c.Folder) {
		return path.Clean(c.Folder)
	}
	return ""
}

// findBacklog reports whether a folder is Backlog.md's. Its configuration shows
// that, or else a task that is named like "task-1 - Title.md" in the usual place.
func findBacklog(root, dir string) (f backlog.Folder, found bool, err error) {
	usual := strings.TrimPrefix(path.Base(dir), ".") == "backlog"
	names := []string{path.Join(dir, "config.yml"), path.Join(dir, "config.yaml")}
	if dir == backlogFolder(root) {
		names = slices.Insert(names, 0, backlogRootConfig)
	} else if usual {
		names = slices.Insert(names, 0, path.Join(path.Dir(dir), backlogRootConfig))
	}
	files, err := readFiles(root, names...)
	if err != nil {
		return f, false, err
	}
	config := ""
	for _, name := range slices.Backward(names) {
		text := textfile.Text(files[name])
		if files[name] != nil && (usual || name == backlogRootConfig || strings.Contains(text, "default_status:")) {
			config = name
		}
	}
	titled := func(name string) bool { return backlog.IsTask(name) && strings.Contains(name, " - ") }
	if config == "" && (!usual || !holds(root, path.Join(dir, "tasks"), titled)) {
		return f, false, nil
	}
	f.Path = dir
	if f.Config, err = backlog.ReadConfig(files[config]); err != nil {
		return f, false, fmt.Errorf("read %s: %w", config, err)
	}
	for _, closed := range []string{"completed", "archive/tasks"} {
		moved, err := listFolder(root, path.Join(dir, closed), named(backlog.IsTask))
		if err != nil {
			return f, false, err
		}
		for _, file := range moved {
			f.Closed = append(f.Closed, path.Base(file))
		}
	}
	return f, true, nil
}

func openBacklog(root string, f backlog.Folder) (*plan.Plan, error) {
	files, err := readFolders(root, []string{path.Join(f.Path, "tasks")}, named(backlog.IsTask))
	if err != nil {
		return nil, err
	}
	return f.Read(files)
}

// findPhases reports whether a folder is a phase of GSD's, holds such, or holds a "phases" that does.
func findPhases(root, dir string) (gsd.Place, bool) {
	if holds(root, dir, gsd.IsPlan) {
		return gsd.Place{Path: dir, Scope: gsd.Phase}, true
	}
	for _, phases := range []string{dir, path.Join(dir, "phases")} {
		if slices.ContainsFunc(match(root, phases, "*"), func(phase string) bool { return holds(root, phase, gsd.IsPlan) }) {
			return gsd.Place{Path: phases, Scope: gsd.Phases}, true
		}
	}
	return gsd.Place{}, false
}

func openPhases(root string, place gsd.Place) (*plan.Plan, error) {
	files, err := likePhase.readFolders(root, place.Folders(), place.Owns)
	if err != nil {
		return nil, err
	}
	return place.Read(files)
}

// readEpics reads BMAD's outlines of the stories, from around a sprint's status.
func readEpics(root, file string) (plan.Files, error) {
	var names []string
	for _, dir := range []string{path.Dir(file), path.Dir(path.Dir(file))} {
		for _, pattern := range []string{"*epics*.md", "epics/*.md"} {
			names = slices.Concat(names, match(root, dir, pattern), match(root, dir, "*planning-artifacts/"+pattern))
		}
	}
	return readFiles(root, names...)
}
