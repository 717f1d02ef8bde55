// Package planfile finds plans on disk and reads their files.
package planfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/plan/checklist"
	"ralph/internal/plan/fixplan"
	"ralph/internal/plan/gsd"
	"ralph/internal/plan/jsonplan"
	"ralph/internal/plan/specfolder"
	"ralph/internal/plan/sprint"
	"ralph/internal/plan/taskfolder"
	"ralph/internal/plan/yamlplan"
	"ralph/internal/plan/yamltext"
)

// Options adjusts how a plan is opened.
type Options struct {
	// DonePath is the list of finished specs of a spec folder. The default is
	// the done.md in the folder, else the one beside it.
	DonePath string
}

// Open reads the plan at name, a file or folder under root. Links are followed,
// so the plan has the path by which git knows it.
func Open(root, name string, options Options) (*plan.Plan, error) {
	name = resolve(root, path.Clean(name))
	info, err := os.Stat(filepath.Join(root, name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, missingError(name)
	case err != nil:
		return nil, fmt.Errorf("read plan: %w", err)
	case info.IsDir():
		return openFolder(root, name, options)
	}
	files, err := readFiles(root, name)
	if err != nil {
		return nil, err
	}
	p, err := Parse(root, name, files)
	if err != nil {
		return nil, err
	}
	return complete(root, p)
}

// complete adds the files that a plan in one file has beside it.
func complete(root string, p *plan.Plan) (*plan.Plan, error) {
	if _, more := p.Source.(plan.FolderSource); !more {
		return p, nil
	}
	files, err := Load(root, p)
	if err != nil {
		return nil, err
	}
	return p.Reread(files)
}

// resolve returns the path from root that name leads to; name, if there is none.
func resolve(root, name string) string {
	from, rootErr := filepath.EvalSymlinks(root)
	to, nameErr := filepath.EvalSymlinks(filepath.Join(root, name))
	resolved, err := filepath.Rel(from, to)
	if errors.Join(rootErr, nameErr, err) != nil {
		return name
	}
	return filepath.ToSlash(resolved)
}

// Parse reads the plan at name from a copy of its Files, whatever has become
// of them on disk. The settings of the tool that it comes from are read from there.
func Parse(root, name string, files plan.Files) (*plan.Plan, error) {
	if _, single := files[name]; single {
		return parseFile(root, name, files)
	}
	if board, ok, err := findBacklog(root, name); err != nil {
		return nil, err
	} else if ok {
		return board.Read(files)
	}
	specs := specfolder.Folder{Path: name, Dir: home(name)}
	for file := range files {
		switch base := path.Base(file); {
		case gsd.IsPlan(base) && !specfolder.IsSpec(base) && path.Dir(file) == name:
			return gsd.Place{Path: name, Scope: gsd.Phase}.Read(files)
		case gsd.IsPlan(base) && !specfolder.IsSpec(base):
			return gsd.Place{Path: name, Scope: gsd.Phases}.Read(files)
		case taskfolder.IsTask(base):
			return readTasks(root, taskfolder.Folder{Path: name, Tasks: path.Dir(file)}, files)
		case !specfolder.IsSpec(base):
			specs.Done = file
		}
	}
	return specs.Read(files)
}

func parseFile(root, name string, files plan.Files) (*plan.Plan, error) {
	switch syntaxOf(name, files[name]) {
	case jsonSyntax:
		tag, err := currentTag(root, name)
		if err != nil {
			return nil, err
		}
		return jsonplan.ReadTag(name, tag, files)
	case yamlSyntax:
		doc, err := yamltext.ParseFile(name, files)
		if err != nil {
			return nil, err
		}
		if !sprint.Is(doc) {
			return yamlplan.Read(name, doc, files)
		}
		epics, err := readEpics(root, name)
		if err != nil {
			return nil, err
		}
		return sprint.File{Path: name, Epics: epics}.Read(doc, files)
	}
	if gsd.Is(string(textfile.Decode(files[name]))) {
		return gsd.Place{Path: name}.Read(files)
	}
	return checklist.Read(name, files)
}

// missingError is the path of a plan that does not exist.
type missingError string

func (e missingError) Error() string {
	return "read plan " + string(e) + ": no such file or folder; check the path"
}

func (missingError) Unwrap() error { return fs.ErrNotExist }

type syntax int

const (
	markdownSyntax syntax = iota
	jsonSyntax
	yamlSyntax
)

func syntaxOf(name string, data []byte) syntax {
	switch strings.ToLower(path.Ext(name)) {
	case ".json", ".jsonc":
		return jsonSyntax
	case ".yaml", ".yml":
		return yamlSyntax
	case ".md", ".markdown":
		return markdownSyntax
	}
	if bytes.IndexAny(bytes.TrimSpace(textfile.Decode(data)), "{[") == 0 {
		return jsonSyntax
	}
	return markdownSyntax
}

func openFolder(root, dir string, options Options) (*plan.Plan, error) {
	if board, ok, err := findBacklog(root, home(dir)); err != nil {
		return nil, err
	} else if ok {
		return openBacklog(root, board)
	}
	inner := path.Join(dir, "tasks")
	switch {
	case holds(root, inner, taskfolder.IsTask):
		return openTasks(root, taskfolder.Folder{Path: dir, Tasks: inner})
	case holds(root, dir, taskfolder.IsTask):
		return openTasks(root, taskfolder.Folder{Path: home(dir), Tasks: dir})
	case holds(root, dir, specfolder.IsSpec):
		return openSpecs(root, dir, options)
	case holds(root, inner, specfolder.IsSpec):
		return openSpecs(root, inner, options)
	}
	if place, ok := findPhases(root, dir); ok {
		return openPhases(root, place)
	}
	for _, pattern := range []string{"prd.json", "tasks.md", "tasks.json", "tasks/tasks.json", "sprint-status.yaml"} {
		if found := match(root, dir, pattern); found != nil {
			return Open(root, found[0], options)
		}
	}
	const cure = "add tasks/TASK-*.md, NNNN-*.md or a prd.json, or name another plan with --plan"
	return nil, fmt.Errorf("read plan %s: %w; %s", dir, plan.ErrNoTasks, cure)
}

// home returns the folder that a folder of tasks belongs to.
func home(dir string) string {
	if path.Base(dir) == "tasks" {
		return path.Dir(dir)
	}
	return dir
}

func openTasks(root string, folder taskfolder.Folder) (*plan.Plan, error) {
	files, err := likeTask.readFolders(root, []string{folder.Tasks}, named(taskfolder.IsTask))
	if err != nil {
		return nil, err
	}
	return readTasks(root, folder, files)
}

// readTasks reads task files, with those done that the loop's state lists so.
func readTasks(root string, folder taskfolder.Folder, files plan.Files) (*plan.Plan, error) {
	states, err := readFiles(root, fixplan.Paths(folder.Path)...)
	if err != nil {
		return nil, err
	}
	folder.Completed = map[string]bool{}
	for name, data := range states {
		if data == nil {
			continue
		}
		state, err := fixplan.Read(data)
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", path.Dir(name), err)
		}
		for _, id := range state.Left.Completed {
			folder.Completed[id] = true
		}
	}
	return folder.Read(files)
}

func openSpecs(root, dir string, options Options) (*plan.Plan, error) {
	lists := slices.Concat(match(root, dir, "done.md"), match(root, path.Dir(dir), "done.md"))
	lists = append(lists, path.Join(home(dir), "done.md"))
	folder := specfolder.Folder{Path: dir, Dir: home(dir), Done: path.Clean(cmp.Or(options.DonePath, lists[0]))}
	files, err := readFolders(root, folder.Folders(), folder.Owns, folder.Done)
	if err != nil {
		return nil, err
	}
	return folder.Read(files)
}

// Load returns p's files as they now are under root, which may be a worktree.
// New task files are among them, and those that are gone have nil content.
func Load(root string, p *plan.Plan) (plan.Files, error) {
	known := make([]string, 0, len(p.Files))
	for name := range p.Files {
		known = append(known, name)
	}
	source, ok := p.Source.(plan.FolderSource)
	if !ok {
		return readFiles(root, known...)
	}
	isNew := func(file string) bool { _, old := p.Files[file]; return !old && p.Owns(file) }
	return readFolders(root, source.Folders(), isNew, known...)
}
