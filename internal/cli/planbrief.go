package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ralph/internal/command/draft"
	"ralph/internal/file/textfile"
	"ralph/internal/plan/planfile"
	"ralph/internal/project"
)

// depsBrief asks for the dependencies of the plan in use.
func (s drafting) depsBrief(args []string) (b draft.Brief, err error) {
	if len(args) > 0 {
		return b, errors.New("--deps takes no goal; a plan is named with --plan")
	}
	if b.Existing, err = s.openPlan(s.PlanPath, ""); err != nil {
		return b, err
	}
	b.Path = b.Existing.Path
	if !b.Existing.Unfinished() {
		return b, fmt.Errorf("%s has no open task, so there is nothing to put in order", b.Path)
	}
	if _, err := b.Existing.SetDependencies(nil); err != nil {
		return b, err
	}
	return b, s.Commands(b.Existing).Explain(b.Existing.Refusal())
}

// goalBrief asks for a new plan, in a place where it overwrites nothing unfinished.
func (s drafting) goalBrief(stdin io.Reader, args []string) (b draft.Brief, err error) {
	if b.Goal, b.NotesFile, err = readGoal(stdin, args); err != nil {
		return b, err
	}
	if b.Path = s.PlanPath; b.Path == "" {
		b.Path, err = planfile.Locate(s.root, s.cwd)
		if err != nil && !errors.Is(err, planfile.ErrNone) {
			return b, err
		}
	}
	if filepath.IsAbs(b.Path) {
		b.Path = s.relative(b.Path)
	}
	if !strings.EqualFold(path.Ext(b.Path), ".json") {
		if s.PlanPath != s.Config.Plan {
			return b, fmt.Errorf("a drafted plan is JSON, and %s is not; give --plan a name that ends in .json", b.Path)
		}
		b.Path = "prd.json"
	}
	switch old, err := s.openPlan(b.Path, ""); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return b, fmt.Errorf(
			"%w\n%s may hold unfinished work, so it is not overwritten; move it away, or name another file with --plan", err,
			b.Path,
		)
	case old.Unfinished():
		return b, fmt.Errorf("%s is unfinished, so it is not overwritten; "+
			"finish it with '%s', move it away, or name another file with --plan", b.Path, s.Commands(old).Run())
	}
	b.Checks = project.Checks(s.root, *s.Config, nil)
	return b, nil
}

// readGoal returns the goal that the arguments give, in their own words or in a file.
func readGoal(stdin io.Reader, args []string) (goal, file string, err error) {
	const maxNotes = 1 << 20
	goal = strings.Join(args, " ")
	if len(args) == 1 && namesFile(goal) {
		f, err := os.Open(goal)
		if err != nil {
			return "", "", fmt.Errorf("read notes: %w; name a file that exists, or give the goal as a sentence", err)
		}
		defer f.Close()
		stdin, file = f, goal
	}
	if file != "" || goal == "-" {
		data, err := io.ReadAll(io.LimitReader(stdin, maxNotes+1))
		if err != nil {
			return "", "", fmt.Errorf("read notes: %w; name a file, or give the goal as a sentence", err)
		}
		if len(data) > maxNotes {
			return "", "", errors.New("the notes are larger than 1 MB; shorten them, or split the goal into several plans")
		}
		goal = textfile.Text(data)
	}
	if goal = strings.TrimSpace(goal); goal == "" {
		return "", "", errors.New(`there is no goal; say what you want: ralph plan "a sentence", or ralph plan NOTES.md`)
	}
	return goal, file, nil
}

// namesFile reports whether an argument is a file, or a mistyped name of one.
func namesFile(arg string) bool {
	if _, err := os.Stat(arg); err == nil {
		return true
	}
	return !strings.Contains(arg, " ") && len(path.Ext(arg)) > 1
}
