package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// releasePatience is how long a killed run's commands get to end.
const releasePatience = time.Minute

// Recover must be called once a journal is opened, before the plan or the
// configuration is read. It waits for what a killed run left running, saves the
// work that it left in the checkout, and finishes or takes back its landing.
// It also gives repo its Hold.
func Recover(ctx context.Context, repo *git.Repo, j *journal.Journal) (err error) {
	waiting, cancel := context.WithTimeoutCause(ctx, releasePatience,
		errors.New("commands that an earlier run started are still running; wait for them to end, then start Ralph again"))
	defer cancel()
	if err := proc.AwaitRelease(waiting, j.Dir.Hold()); err != nil {
		return err
	}
	alive := time.Now()
	if info, err := os.Stat(j.Dir.Hold()); err == nil {
		alive = info.ModTime()
	}
	if repo.Hold, err = proc.Hold(j.Dir.Hold()); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	var taken journal.Checkout
	j.View(func(s *journal.State) { taken = s.Checkout })
	if taken.Taken {
		if err := recoverCheckout(ctx, repo, j, taken, alive); err != nil {
			return fmt.Errorf("take up what the last run left in the checkout: %w", err)
		}
	}
	return recoverLanding(ctx, repo, j)
}

// recoverCheckout saves what is in the checkout, and gives it back.
func recoverCheckout(ctx context.Context, repo *git.Repo, j *journal.Journal, taken journal.Checkout, alive time.Time) error {
	var k kept
	if _, err := load(j.Dir, keptFile, &k); err != nil {
		return err
	}
	// An engine without a flow or a plan can still save work.
	e := New(Options{Request: flow.Request{Config: &config.Config{Protect: k.Protect}}, Repo: repo, Journal: j, Plan: plan.Single(k.Path, "", "")})
	e.planID, e.paths, e.settings.Checks = taken.Plan, flow.Paths{Own: k.Own, Progress: k.Progress}, k.Checks
	e.ledger, e.branch = &ledger{plan: e.Plan}, workspace.NewBranch(repo, taken.Branch)
	e.equip(ctx, true)
	if err := e.pool.Retake(ctx, taken.CheckoutTaken, alive); err != nil {
		return err
	}
	open := &job{Engine: e, Job: step.Job{Slot: workspace.FirstSlot, From: step.At(taken.Tip), Calls: []step.Call{{}}}}
	if jobs := e.reopen(ctx); len(jobs) > 0 {
		open = jobs[0]
	} else if tip, err := e.branch.Tip(ctx); err == nil {
		open.From = step.At(tip)
	}
	product, err := e.pool.Salvage(ctx, workspace.FirstSlot, open.From)
	if errors.Is(err, workspace.ErrSwitched) {
		return e.record(open.key, journal.WorkSaved{})
	}
	if err != nil {
		return err
	}
	if open.Calls[0].Step.Kind == step.Agent {
		if err := e.recoverBooks(k, open.key, alive); err != nil {
			return err
		}
	}
	return errors.Join(e.save(ctx, open.key, open.Job, product), e.pool.Release(ctx))
}

// recoverBooks puts back the plan and the progress log that an agent was given,
// with the edits that it may make. A file edited since the crash is the user's.
func (e *Engine) recoverBooks(k kept, key string, alive time.Time) error {
	left, err := e.root.Read(k.Watch)
	if err != nil {
		return err
	}
	restored := absent(left)
	maps.Copy(restored, k.Files)
	planLeft := maps.Clone(left)
	delete(planLeft, k.Progress)
	if was, err := k.plan(e.Repo.Root); err == nil {
		maps.Copy(restored, was.Reconcile(was, planLeft, key, maxAdded).Plan.Files)
	}
	for name := range left {
		if info, err := os.Stat(e.root.Path(name)); err == nil && info.ModTime().After(alive) {
			delete(restored, name)
		}
	}
	return e.root.Write(restored)
}

// recoverLanding asks whether the branch holds the commit that was about to
// land, and makes the books and the journal agree with the answer.
func recoverLanding(ctx context.Context, repo *git.Repo, j *journal.Journal) error {
	var l landing
	if _, err := load(j.Dir, landingFile, &l); err != nil {
		return err
	}
	type pending struct {
		plan, key string
		journal.Committed
	}
	var all []pending
	j.View(func(s *journal.State) {
		for _, p := range s.Plans {
			for _, t := range p.Tasks {
				if t.Pending != nil {
					all = append(all, pending{p.ID, t.Key, *t.Pending})
				}
			}
		}
	})
	root := workspace.Folder(repo.Root)
	for _, p := range all {
		held, err := holds(ctx, repo, p.Branch, p.Commit)
		if err == nil && held {
			if err = l.settle(root, j.Dir, true); err == nil {
				err = j.Append(p.plan, p.key, p.Landed)
			}
		}
		if err != nil || held {
			return err
		}
	}
	return l.settle(root, j.Dir, false)
}

// holds reports whether a branch holds a commit. Either may be gone.
func holds(ctx context.Context, repo *git.Repo, branch, commit string) (bool, error) {
	tip, err := repo.Resolve(ctx, git.BranchRef(branch))
	if err != nil || tip == "" {
		return false, err
	}
	if commit, err = repo.Resolve(ctx, commit+"^{commit}"); err != nil || commit == "" {
		return false, err
	}
	return repo.Contains(ctx, tip, commit)
}
