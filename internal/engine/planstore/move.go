package planstore

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// follow moves records to where a task's work has put them, if it has a place for each
// of the plan's files. It returns the plan's path there, or "".
func (s *Store) follow(
	ctx context.Context, key string, records plan.Files, p *plan.Plan, work step.Work,
) (movedTo string, err error) {
	places := map[string]string{}
	for name := range records {
		place, err := s.placeOf(ctx, name, p, work)
		switch {
		case err != nil:
			return "", fmt.Errorf("find where %s has moved: %w", name, err)
		case place != "":
			places[name] = place
		case p.Files[name] != nil:
			text := "the task removed " + name + ", which stays as the record of what is done; remove it yourself if that was meant"
			return "", s.log.Record(key, journal.Notice{Text: text, Warning: true})
		}
	}
	for from, to := range places {
		records[to], records[from] = records[from], nil
		if within, inPlan := strings.CutPrefix(from, p.Path); inPlan && p.Files[from] != nil {
			movedTo = strings.TrimSuffix(to, within)
		}
	}
	return movedTo, nil
}

// placeOf returns the new file of the work that takes the place of a record, or "".
// A plan in one file is known by its tasks, whatever it is now called, and any other
// record by its name.
func (s *Store) placeOf(ctx context.Context, name string, p *plan.Plan, work step.Work) (string, error) {
	isPlan := len(p.Files) == 1 && p.Files[name] != nil
	for _, c := range work.Changes {
		switch {
		case !c.New:
		case !isPlan && path.Base(c.Path) == path.Base(name):
			return c.Path, nil
		case isPlan && path.Ext(c.Path) == path.Ext(name):
			data, err := s.project.Repo.File(ctx, work.Commit, c.Path)
			if err != nil {
				return "", err
			}
			if found, err := p.Reread(plan.Files{name: data}); err == nil && slices.EqualFunc(found.Tasks, p.Tasks, sameKey) {
				return c.Path, nil
			}
		}
	}
	return "", nil
}

func sameKey(a, b plan.Task) bool { return a.Key == b.Key }
