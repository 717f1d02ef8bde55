package planstore

import (
	"maps"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
)

const keptFile = "kept.json"

// Kept is the last plan and progress log that Ralph read, for restoring and archiving
// them, with what it takes to get a killed run's work out of the checkout. That comes
// before any plan is read, since an agent may have been changing it.
type Kept struct {
	Path     string     `json:"path"`
	Branch   string     `json:"branch,omitempty"`
	Progress string     `json:"progress,omitempty"`
	Files    plan.Files `json:"files"`
	Shared   plan.Files `json:"shared,omitempty"`
	Watch    []string   `json:"watch"`
	Own      []string   `json:"own"`
	Protect  []string   `json:"protect,omitempty"`
}

// Keep stores the plan, the progress log and the shared records beside the journal,
// unless they are stored already.
func (s *Store) Keep() error {
	shared, err := s.Shared()
	if err != nil {
		return err
	}
	files := s.Files(s.Now())
	s.mu.Lock()
	defer s.mu.Unlock()
	if was := s.kept; was.Files != nil && files.Equal(was.Files) && shared.Equal(was.Shared) {
		return nil
	}
	p := s.project
	k := Kept{
		Path: p.Plan.Path, Branch: p.Plan.Branch, Progress: p.Paths.Progress,
		Files: files, Shared: shared, Watch: s.Watched(), Own: p.Paths.Own, Protect: p.Config.Protect,
	}
	if err := s.log.Dir().Store(keptFile, k); err != nil {
		return err
	}
	s.kept = k
	return nil
}

// LoadKept returns what the last run kept, or nothing if none has.
func LoadKept(dir journal.Dir) (k Kept, err error) {
	if _, err := dir.Load(keptFile, &k); err != nil {
		return Kept{}, err
	}
	return k, nil
}

// Globs matches every file that was kept, or would have been.
func (k Kept) Globs() []string {
	globs := slices.Clone(k.Watch)
	for name := range k.Shared {
		globs = append(globs, plan.Literal(name))
	}
	return globs
}

// Plan returns the plan that was kept.
func (k Kept) Plan(root string) (*plan.Plan, error) {
	files := maps.Clone(k.Files)
	delete(files, k.Progress)
	return planfile.Parse(root, k.Path, files)
}

// TruePlan returns the plan as an agent that is, or was, at work in the checkout was
// given it. The files there may hold marks that do not count. At other times it
// returns nil.
func TruePlan(repo *git.Repo, s *journal.State) *plan.Plan {
	if !s.Checkout.Taken || len(s.Plan(s.Checkout.Plan).OpenJobs()) == 0 {
		return nil
	}
	k, _ := LoadKept(journal.In(repo.GitDir)) // without it, the files have to do
	p, _ := k.Plan(repo.Root)
	return p
}
