package beads

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/command/tracker"
	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// Selection says which issues to read: those that are named, and the open ones
// that have all the labels. With neither, it is every open issue.
type Selection struct{ IDs, Labels []string }

func (s Selection) matches(i issue) bool {
	lacks := func(label string) bool { return !slices.Contains(i.Labels, label) }
	return !i.closed() && (len(s.Labels) > 0 || len(s.IDs) == 0) && !slices.ContainsFunc(s.Labels, lacks)
}

// Read returns the selected issues, and those of tasks that a plan has already.
func (c Client) Read(ctx context.Context, s Selection, planned []plan.Task) (tracker.Batch, error) {
	issues, err := c.export(ctx)
	if err != nil {
		return tracker.Batch{}, err
	}
	return batchOf(issues, s, planned)
}

func batchOf(issues []issue, s Selection, planned []plan.Task) (tracker.Batch, error) {
	words := slices.Concat([]string{"Beads"}, s.Labels, s.IDs)
	b := tracker.Batch{Tracker: Tracker, Name: strings.Join(words, " "), Branch: tracker.BranchFor(words...)}
	g, known := graphOf(issues), map[string]bool{}
	for _, t := range planned {
		known[t.ID] = true
		if _, there := g.byID[t.ID]; !there && t.Status.Runnable() {
			b.LeaveOut(t.ID, "Beads has no such issue any more")
		}
	}
	for _, id := range s.IDs {
		if i, there := g.byID[id]; !there {
			b.LeaveOut(id, "Beads has no such issue")
		} else if i.closed() && !known[id] {
			b.LeaveOut(id, "it is closed")
		}
	}
	for _, i := range issues {
		if known[i.ID] || s.matches(i) || slices.Contains(s.IDs, i.ID) && !i.closed() {
			if err := b.Add(g.task(i)); err != nil {
				return b, err
			}
		}
	}
	return b, nil
}

// graph holds how issues bear on each other, by their ids.
type graph struct {
	byID                        map[string]issue
	blockers, parents, children map[string][]string
}

func graphOf(issues []issue) graph {
	g := graph{map[string]issue{}, map[string][]string{}, map[string][]string{}, map[string][]string{}}
	for _, i := range issues {
		g.byID[i.ID] = i
		for _, d := range i.Dependencies {
			switch d.Type {
			case "blocks":
				g.blockers[i.ID] = append(g.blockers[i.ID], d.On)
			case "parent-child":
				g.parents[i.ID] = append(g.parents[i.ID], d.On)
				g.children[d.On] = append(g.children[d.On], i.ID)
			}
		}
	}
	return g
}

// ancestors returns an issue's parents, their parents, and so on.
func (g graph) ancestors(id string) []string {
	line := []string{id}
	for n := 0; n < len(line); n++ {
		for _, parent := range g.parents[line[n]] {
			if !slices.Contains(line, parent) {
				line = append(line, parent)
			}
		}
	}
	return line[1:]
}

// waitsFor returns an issue's blockers, its children, and what blocks its
// ancestors. An epic that is set to wait for its own parts holds none of them up.
func (g graph) waitsFor(id string) []tracker.Blocker {
	ids := slices.Concat(g.blockers[id], g.children[id])
	for _, ancestor := range g.ancestors(id) {
		for _, other := range g.blockers[ancestor] {
			if !slices.Contains(g.ancestors(other), ancestor) {
				ids = append(ids, other)
			}
		}
	}
	blockers := make([]tracker.Blocker, len(ids))
	for n, other := range ids {
		i, there := g.byID[other]
		blockers[n] = tracker.Blocker{ID: other, Open: there && !i.closed()}
	}
	return blockers
}

func (g graph) task(i issue) tracker.Issue {
	t := tracker.Issue{
		ID: i.ID, Title: i.Title, Description: i.Description, Criteria: criteria(i),
		Priority: i.Priority, Closed: i.closed(), Blockers: g.waitsFor(i.ID),
	}
	if i.Design != "" {
		t.Description += "\n\nDesign: " + i.Design
	}
	if i.Notes != "" {
		t.Description += "\n\nNotes: " + i.Notes
	}
	blocked := slices.ContainsFunc(t.Blockers, func(b tracker.Blocker) bool { return b.Open })
	// "Blocked" with a blocker on record ends when that is done.
	if i.Status != "open" && i.Status != "in_progress" && (i.Status != "blocked" || !blocked) {
		t.Hold = "its status in Beads is " + i.Status
	}
	return t
}

// criteria returns each item or line of the issue's own, else its boxes.
func criteria(i issue) []string {
	var list markdown.List
	inItem := false
	for l := range markdown.Lines(i.Criteria) {
		if l.Kind == markdown.Heading || l.Kind == markdown.Fence || inItem && list.Continue(l) {
			continue
		}
		list.Add(l)
		inItem = l.Kind == markdown.Item
	}
	if own := list.Items(); own != nil {
		return own
	}
	return tracker.Criteria(i.Description)
}
