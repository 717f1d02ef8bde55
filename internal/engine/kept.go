package engine

import (
	"maps"
	"slices"

	"ralph/internal/check"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
)

// kept is the last plan and progress log that Ralph read, for restoring and
// archiving them, with the settings that saving a killed run's work takes.
// That comes before any plan or configuration is read, since an agent may have
// been changing either.
type kept struct {
	Path     string        `json:"path"`
	Branch   string        `json:"branch,omitempty"`
	Progress string        `json:"progress,omitempty"`
	Files    plan.Files    `json:"files"`
	Shared   plan.Files    `json:"shared,omitempty"`
	Watch    []string      `json:"watch"`
	Own      []string      `json:"own"`
	Protect  []string      `json:"protect,omitempty"`
	Checks   []check.Check `json:"checks,omitempty"`
}

// keep stores the ledger and the shared books, unless they are stored already.
func (e *Engine) keep() error {
	shared, err := e.sharedBooks()
	if err != nil {
		return err
	}
	checks := e.current().Checks
	e.ledger.Lock()
	defer e.ledger.Unlock()
	files := e.trueFiles()
	if was := e.ledger.kept; was.Files != nil && files.Equal(was.Files) && shared.Equal(was.Shared) {
		return nil
	}
	k := kept{
		Path: e.Plan.Path, Branch: e.Plan.Branch, Progress: e.paths.Progress,
		Files: files, Shared: shared, Watch: e.watched(), Own: e.paths.Own, Protect: e.Config.Protect, Checks: checks,
	}
	if err = store(e.Journal.Dir, keptFile, k); err == nil {
		e.ledger.kept = k
	}
	return err
}

// readKept returns what the last run kept; nothing, if it cannot be read.
func readKept(dir journal.Dir) (k kept) {
	if _, err := load(dir, keptFile, &k); err != nil {
		return kept{}
	}
	return k
}

// globs matches every file that was kept, or would have been.
func (k kept) globs() []string {
	globs := slices.Clone(k.Watch)
	for name := range k.Shared {
		globs = append(globs, plan.Literal(name))
	}
	return globs
}

// plan returns the plan that was kept.
func (k kept) plan(root string) (*plan.Plan, error) {
	files := maps.Clone(k.Files)
	delete(files, k.Progress)
	return planfile.Parse(root, k.Path, files)
}

// TruePlan returns the plan as an agent that is, or was, at work in the
// checkout was given it. The files there may hold marks that do not count. At
// other times it returns nil.
func TruePlan(repo *git.Repo, s *journal.State) *plan.Plan {
	if !s.Checkout.Taken || len(openJobs(s.Plan(s.Checkout.Plan))) == 0 {
		return nil
	}
	p, _ := readKept(journal.In(repo.GitDir)).plan(repo.Root) // without one, the files have to do
	return p
}
