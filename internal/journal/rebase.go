package journal

import (
	"cmp"
	"slices"

	"ralph/internal/step"
)

// Rebasing records the checked commits that are to replace others, before any ref
// moves, so that a rerun can ask whether they have.
type Rebasing struct {
	Branch string `json:"branch"`
	// To is the new tip, and Records are Ralph's own files that the checkout has ahead of it.
	To      string   `json:"to"`
	Records []string `json:"records,omitempty"`
	// Heirs holds what has become of each commit.
	Heirs map[string]Heir `json:"heirs,omitempty"`
}

// Heir is a commit that takes the place of another.
type Heir struct {
	Commit  string   `json:"commit"`
	Remarks []Remark `json:"remarks,omitempty"`
	// Refitted is set if an agent had to change the work.
	Refitted *step.Work `json:"refitted,omitempty"`
}

func (Rebasing) kind() string { return "rebasing" }

func (p Rebasing) apply(s *State, e Event) { s.plan(e.Plan).Rebasing = &p }

// Rebased ends what Rebasing began.
type Rebased struct {
	// Done is unset if the commits have not replaced the others after all.
	Done bool `json:"done,omitempty"`
}

func (Rebased) kind() string { return "rebased" }

func (p Rebased) apply(s *State, e Event) {
	rebased := s.plan(e.Plan)
	pending := rebased.Rebasing
	if rebased.Rebasing = nil; pending == nil || !p.Done {
		return
	}
	for _, plan := range s.Plans { // one branch may hold the work of several
		for _, t := range plan.byKey {
			if t.Landing != nil {
				t.Landing.follow(pending.Heirs)
			}
			for _, r := range t.Reversals {
				r.Commit = cmp.Or(pending.Heirs[r.Commit].Commit, r.Commit)
				for i := range r.Landings {
					r.Landings[i].follow(pending.Heirs)
				}
			}
			for i := range t.Partials {
				t.Partials[i].follow(pending.Heirs)
			}
		}
	}
}

func (l *Landing) follow(heirs map[string]Heir) {
	if heir, ok := heirs[l.Commit]; ok {
		l.Commit, l.Remarks = heir.Commit, slices.Concat(l.Remarks, heir.Remarks)
		l.Refitted = cmp.Or(heir.Refitted, l.Refitted)
	}
}
