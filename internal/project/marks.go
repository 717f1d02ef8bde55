package project

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// Where the plan stays out of commits, its marks are uncommitted edits, which a stash, a
// reset or a new clone loses. So each commit says in a trailer which task it is for.
const (
	trailerKey   = "Ralph-Task: "
	doneSuffix   = " done"
	undoneSuffix = " undone"
)

// Trailer returns what ends the message of a commit after which a task is done, or no
// longer is. It is empty where the commit holds the mark itself.
func (p *Project) Trailer(version *plan.Plan, task plan.Task, done bool) string {
	switch {
	case p.Config.CommitPlan || version.IsPrompt():
		return ""
	case done:
		return "\n\n" + trailerOf(version, task) + doneSuffix
	default:
		return "\n\n" + trailerOf(version, task) + undoneSuffix
	}
}

// trailerOf tells a task from one of the same id in another plan, and from itself rewritten.
func trailerOf(p *plan.Plan, task plan.Task) string {
	identity := []string{p.Path, p.Name, p.Branch, p.Tasks[0].Title, task.Fingerprint()}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", identity))
	return fmt.Sprintf("%s%s %.6x", trailerKey, flow.FileName(task.Key), sum)
}

// Remark returns a version of the plan with the marks that it has lost, where they are in
// no commit.
func (p *Project) Remark(ctx context.Context, version *plan.Plan, log journal.Log, branch string) (*plan.Plan, error) {
	if p.Config.CommitPlan {
		return version, nil
	}
	return Remark(ctx, p.Repo, version, branch, log.Task)
}

// Remark returns a plan with every task done whose work a branch holds, unless the user
// has since revised, undone or rewritten it.
func Remark(
	ctx context.Context, repo *git.Repo, p *plan.Plan, branch string, history func(key string) journal.Task,
) (*plan.Plan, error) {
	if p.IsPrompt() || !p.Unfinished() {
		return p, nil
	}
	b := workspace.NewBranch(repo, branch)
	done, err := doneOn(ctx, repo, b)
	if err != nil {
		return nil, err
	}
	marked := p
	for _, task := range p.Tasks {
		h := history(task.Key)
		if !task.Status.Runnable() || len(h.Revising) > 0 {
			continue
		}
		landed := done[trailerOf(p, task)]
		if landed && h.Undone != nil { // the undo has lost its trailer, or has left the branch
			stands, err := undoStands(ctx, repo, branch, h.Undone)
			if err != nil {
				return nil, fmt.Errorf("look for the undo of %s: %w", task.ID, err)
			}
			landed = !stands
		}
		if !landed && h.Landing != nil && h.Fingerprint == task.Fingerprint() { // a hook may allow no trailer
			if landed, err = b.Holds(ctx, h.Landing.Commit); err != nil {
				return nil, err
			}
		}
		if !landed {
			continue
		}
		if marked, err = marked.Mark(task.Key); err != nil {
			return nil, err
		}
	}
	return marked, nil
}

// doneOn says, by trailerOf, whether the newest commit about a task left it done.
func doneOn(ctx context.Context, repo *git.Repo, b *workspace.Branch) (map[string]bool, error) {
	messages, err := repo.MessagesWith(ctx, trailerKey, b.Ref, b.AheadRef())
	if err != nil {
		return nil, fmt.Errorf("find the tasks that %s holds: %w", b.Name, err)
	}
	done := map[string]bool{}
	for line := range strings.Lines(messages) {
		task, isDone := strings.CutSuffix(strings.TrimSpace(line), doneSuffix) // a squash indents it
		if strings.HasPrefix(task, trailerKey) {
			done[strings.TrimSuffix(task, undoneSuffix)] = isDone
		}
	}
	return done, nil
}
