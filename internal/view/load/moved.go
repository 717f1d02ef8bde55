package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/view"
)

// Moved finds the landed commits that the user has rebased, amended or
// squashed, and returns view.Standing's Moved.
func (l Loader) Moved(ctx context.Context, s view.Standing) (map[string]string, error) {
	landings := committed(s)
	if len(landings) == 0 {
		return nil, nil
	}
	history, err := l.history(ctx, s.Runs)
	if err != nil {
		return nil, fmt.Errorf("find the landed commits: %w", err)
	}
	held, taken := make(map[string]bool, len(history)), make(map[string]bool, len(landings))
	for _, id := range history {
		held[id] = true
	}
	for _, l := range landings {
		taken[l.Commit] = true
	}
	lost := slices.DeleteFunc(landings, func(l journal.Landing) bool { return held[l.Commit] })
	if len(lost) == 0 {
		return nil, nil
	}
	slices.Reverse(history)
	moved, err := l.trace(ctx, lost, history, taken)
	if err != nil {
		return nil, fmt.Errorf("follow the rewritten commits: %w", err)
	}
	return moved, nil
}

// committed returns the landings and undos that went to a branch, oldest first. Those
// under --no-commit went to none.
func committed(s view.Standing) []journal.Landing {
	var all []journal.Landing
	for _, t := range s.Plan.Tasks {
		landings := t.Landings()
		for _, r := range t.Reversals {
			landings = slices.Concat(landings, r.Landings, []journal.Landing{r.AsLanding()})
		}
		for _, l := range landings {
			after := slices.IndexFunc(s.Runs, func(r *journal.Run) bool { return r.Started.After(l.Time) })
			if after < 0 {
				after = len(s.Runs)
			}
			if after > 0 && !s.Runs[after-1].NoCommit {
				all = append(all, l)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b journal.Landing) int { return a.Time.Compare(b.Time) })
	return all
}

// history lists what the runs' branches have gained since the first run. A
// branch that is gone may have been merged into the one checked out.
func (l Loader) history(ctx context.Context, runs []*journal.Run) ([]string, error) {
	var tips []string
	seen := map[string]bool{}
	for _, run := range runs {
		if seen[run.Branch] {
			continue
		}
		seen[run.Branch] = true
		tip, err := l.Repo.Resolve(ctx, git.BranchRef(run.Branch))
		if err != nil {
			return nil, err
		}
		if tip == "" {
			tip = "HEAD"
		}
		tips = append(tips, tip, git.AheadRef(git.BranchRef(run.Branch)))
	}
	return l.Repo.History(ctx, runs[0].Tip, tips...)
}

// trace pairs lost landings with the commits that may have replaced them, both
// oldest first. A rewrite keeps the author's time, and as a rule the subject.
// A commit that is taken is another landing's, and counts only as a squash.
func (l Loader) trace(
	ctx context.Context, lost []journal.Landing, candidates []string, taken map[string]bool,
) (map[string]string, error) {
	moved, ids := map[string]string{}, make([]string, len(lost))
	for i, landing := range lost {
		moved[landing.Commit], ids[i] = "", landing.Commit
	}
	originals, err := l.Repo.Log(ctx, ids)
	if err != nil || len(candidates) == 0 {
		return moved, err
	}
	described, err := l.Repo.Log(ctx, candidates)
	if err != nil {
		return nil, err
	}
	authored := map[string]int64{}
	for _, c := range originals {
		authored[c.ID] = c.Authored
	}
	h := indexHeirs(described, taken)
	var rest []journal.Landing
	for _, landing := range lost {
		if moved[landing.Commit] = h.named(landing.Subject, authored[landing.Commit]); moved[landing.Commit] == "" {
			rest = append(rest, landing)
		}
	}
	for _, landing := range rest {
		if moved[landing.Commit], err = l.reworded(ctx, h, landing, authored[landing.Commit]); err != nil {
			return nil, err
		}
	}
	return moved, nil
}

// heirs are the commits that may hold a lost landing.
type heirs struct {
	bySubject map[string][]git.Logged
	byTime    map[int64][]string
	// quoting maps a line of a commit's body to the commit: a squash lists the
	// subjects that went into it.
	quoting map[string]string
	taken   map[string]bool
}

func indexHeirs(commits []git.Logged, taken map[string]bool) heirs {
	h := heirs{map[string][]git.Logged{}, map[int64][]string{}, map[string]string{}, taken}
	for _, c := range commits {
		subject, body, _ := strings.Cut(c.Message, "\n")
		h.bySubject[subject] = append(h.bySubject[subject], c)
		h.byTime[c.Authored] = append(h.byTime[c.Authored], c.ID)
		for line := range strings.Lines(body) {
			h.quoting[strings.TrimPrefix(strings.TrimSpace(line), "* ")] = c.ID
		}
	}
	return h
}

// named returns the commit that still bears a subject, or "". Of several it
// takes the one with the author's time.
func (h heirs) named(subject string, authored int64) string {
	free := slices.DeleteFunc(slices.Clone(h.bySubject[subject]), func(c git.Logged) bool { return h.taken[c.ID] })
	if len(free) == 0 {
		return h.quoting[subject]
	}
	heir := free[max(0, slices.IndexFunc(free, func(c git.Logged) bool { return c.Authored == authored }))]
	h.taken[heir.ID] = true
	return heir.ID
}

// reworded returns the commit with a landing's time and some of its files, or "".
func (l Loader) reworded(ctx context.Context, h heirs, landing journal.Landing, authored int64) (string, error) {
	for _, id := range h.byTime[authored] {
		if h.taken[id] {
			continue
		}
		paths, err := l.Repo.Touched(ctx, id)
		if err != nil {
			return "", err
		}
		if len(landing.Work.Changes) == 0 || slices.ContainsFunc(paths, landing.Work.Touches) {
			h.taken[id] = true
			return id, nil
		}
	}
	return "", nil
}
