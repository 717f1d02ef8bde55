// Package planfile finds plans on disk and reads their files.
package planfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"ralph/internal/plan"
	"ralph/internal/plan/jsonplan"
)

// Options adjusts how a plan is opened.
type Options struct {
	// DonePath is the list of finished specs of a spec folder. The default is
	// the done.md in the folder, else the one beside it.
	DonePath string
}

// Open reads the plan at name, a file or folder under root.
func Open(root, name string, _ Options) (*plan.Plan, error) {
	name = path.Clean(name)
	files, err := readFiles(root, name)
	if err != nil {
		return nil, err
	}
	return jsonplan.Read(name, files)
}

// Load returns p's files as they now are under root, which may be a worktree.
func Load(root string, p *plan.Plan) (plan.Files, error) {
	if p.Source == nil {
		return nil, nil
	}
	return readFiles(root, p.Path)
}

// ErrNone says that no plan is in any of the usual places.
var ErrNone = errors.New("no plan found; write a prd.json (try 'ralph init'), or name one with --plan")

// Find looks for the plan in the usual places.
func Find(root, cwd string) (string, error) {
	for _, dir := range []string{cwd, ".", "scripts/ralph", "ralph", "tasks", ".ralph", "plans"} {
		if _, err := os.Stat(filepath.Join(root, dir, "prd.json")); err == nil {
			return path.Join(dir, "prd.json"), nil
		}
	}
	return "", ErrNone
}

func readFiles(root string, names ...string) (plan.Files, error) {
	files := plan.Files{}
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read plan: %w", err)
		}
		files[name] = data
	}
	return files, nil
}
