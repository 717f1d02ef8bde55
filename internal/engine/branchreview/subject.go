package branchreview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/workspace"
)

// maxShown bounds the plan and the diff in a prompt. The agent has all of both in its slot.
const maxShown = 32 << 10

// Subject is the .Data of the review's prompts.
type Subject struct {
	// Base is the commit that the plan's work starts from.
	Base string
	// Tasks is the plan, and Diff what the branch changes, both cut to size.
	Tasks, Diff string
	MaxFindings int
	// Finding is the one to confirm.
	Finding string
	// Again is set if the step's last answer did not count.
	Again bool
}

func (r *Reviewer) subject(ctx context.Context, tip string) (Subject, error) {
	base, err := r.base(ctx, tip)
	if err != nil {
		return Subject{}, fmt.Errorf("find where the branch starts: %w", err)
	}
	diff, err := r.Project.Repo.Diff(ctx, base, tip)
	if err != nil {
		return Subject{}, fmt.Errorf("read what the branch changes: %w", err)
	}
	code := r.Project.Mask.Mask(withoutFiles(diff, r.Project.Paths.Own))
	return Subject{
		Base: base, Tasks: excerpt.Of(r.tasks(), maxShown), Diff: excerpt.Of(code, maxShown), MaxFindings: maxFindings,
	}, nil
}

// base returns the parent of the plan's first commit. If the user has rewritten that, it
// is where the branch leaves the trunk, and failing that the repository's beginning.
func (r *Reviewer) base(ctx context.Context, tip string) (string, error) {
	var landings []journal.Landing
	r.Driver.Log.View(func(_ *journal.State, p *journal.Plan) {
		for _, t := range p.Tasks {
			landings = append(landings, t.Landings()...)
		}
	})
	repo := r.Project.Repo
	if len(landings) > 0 {
		first := slices.MinFunc(landings, func(a, b journal.Landing) int { return a.Time.Compare(b.Time) })
		held, err := r.Branch.Holds(ctx, first.Commit)
		if err != nil {
			return "", err
		}
		if parent, err := repo.Resolve(ctx, first.Commit+"^"); err != nil || held && parent != "" {
			return parent, err
		}
	}
	trunk, err := repo.Trunk(ctx)
	if err != nil {
		return "", err
	}
	if trunk != "" {
		if fork, err := repo.MergeBase(ctx, trunk, tip); err != nil || fork != "" && fork != tip {
			return fork, err
		}
	}
	return repo.EmptyCommit(ctx)
}

// tasks returns the plan's tasks as Markdown.
func (r *Reviewer) tasks() string {
	var text strings.Builder
	for _, t := range r.Driver.Store.Plan().Tasks {
		fmt.Fprintf(&text, "### %s, %s", flow.Line(t.ID), flow.Line(t.Title))
		h := r.Driver.Log.Task(t.Key)
		if h.Phase() != journal.PhaseDone {
			text.WriteString(" (left out on purpose)\n\n")
			continue
		}
		text.WriteString("\n\n")
		if t.Description != "" {
			text.WriteString(flow.Line(t.Description) + "\n\n")
		}
		for _, criterion := range t.Criteria {
			text.WriteString("- " + flow.Line(criterion) + "\n")
		}
		for _, change := range h.Revisions {
			text.WriteString("- The user has since had this changed, which overrules the above: " + flow.Line(change) + "\n")
		}
		text.WriteString("\n")
	}
	return strings.TrimSpace(text.String())
}

// withoutFiles returns a patch without the files that match some globs.
func withoutFiles(diff git.Diff, globs []string) string {
	left := map[string]bool{}
	for _, f := range diff.Files {
		left["diff --git a/"+f.Path+" b/"+f.Path+"\n"] = workspace.Matches(globs, f.Path)
	}
	var patch strings.Builder
	leaving := false
	for line := range strings.Lines(diff.Patch) {
		if strings.HasPrefix(line, "diff --git ") {
			leaving = left[line]
		}
		if !leaving {
			patch.WriteString(line)
		}
	}
	return patch.String()
}
