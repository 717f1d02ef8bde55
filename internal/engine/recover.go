package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
	"ralph/internal/proc"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// releasePatience is how long a killed run's commands get to end.
const releasePatience = time.Minute

// recovery clears up after the last run. It may be killed in its turn, so each
// of its parts can be done twice. It tells the user's edits from the run's by
// their time, and records them before it writes anything itself.
type recovery struct {
	repo    *git.Repo
	root    workspace.Folder
	journal *journal.Journal
	// alive is when the last run ended. What has changed since is the user's.
	alive time.Time
	// theirs is set if the run worked in place, and knows the user's files.
	theirs func(name string) bool
}

// Recover must be called once a journal is opened, before the plan or the
// configuration is read. It waits for what a killed run left running, finishes
// or takes back its landing, and saves the work that it left in the checkout.
// It also gives repo its Hold, and starts the journal's heartbeat.
func Recover(ctx context.Context, repo *git.Repo, j *journal.Journal) (err error) {
	waiting, cancel := context.WithTimeoutCause(ctx, releasePatience,
		errors.New("commands that an earlier run started are still running; wait for them to end, then start Ralph again"))
	defer cancel()
	if err := proc.AwaitRelease(waiting, j.Dir.Hold()); err != nil {
		return err
	}
	r := recovery{repo: repo, root: workspace.Folder(repo.Root), journal: j, alive: j.LastAlive()}
	if repo.Hold, err = proc.Hold(j.Dir.Hold()); err != nil {
		return err
	}
	if err := r.run(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("take up what the last run left: %w", err)
	}
	j.Heartbeat()
	return nil
}

func (r recovery) run(ctx context.Context) (err error) {
	if r.journal.Killed {
		if err := r.repo.ClearLitter(r.alive, workspace.IsSlot); err != nil {
			return err
		}
		if err := workspace.ReleaseBranches(ctx, r.repo); err != nil {
			return err
		}
	}
	var taken journal.Checkout
	r.journal.View(func(s *journal.State) { taken = s.Checkout })
	if taken.Taken {
		err = r.inPlace(ctx, taken)
	} else {
		err = r.inWorktrees(ctx)
	}
	if err != nil || !r.journal.Killed {
		return err
	}
	return workspace.ClearTemps(ctx, r.repo)
}

// inWorktrees settles the landing, and takes back what an agent had done to the
// branch. What the worktrees hold is saved once a run has its runner.
func (r recovery) inWorktrees(ctx context.Context) error {
	if err := r.landing(ctx); err != nil {
		return err
	}
	var branch *workspace.Branch
	r.journal.View(func(s *journal.State) {
		if run := s.LastRun(); run != nil && run.Ended.IsZero() && len(openJobs(s.Plan(run.Plan))) > 0 {
			branch = workspace.NewBranch(r.repo, run.Branch)
			branch.Recall(run.Tip)
		}
	})
	if branch == nil {
		return nil
	}
	return branch.Mend(ctx)
}

// inPlace settles the landing and the books, and then the code.
func (r recovery) inPlace(ctx context.Context, taken journal.Checkout) error {
	var k kept
	if _, err := load(r.journal.Dir, keptFile, &k); err != nil {
		return err
	}
	// An engine without a flow or a plan can still save work.
	e := New(Options{Request: flow.Request{Config: &config.Config{Protect: k.Protect}}, Repo: r.repo, Journal: r.journal, Plan: plan.Single(k.Path, "", "")})
	e.planID, e.paths, e.settings.Checks = taken.Plan, flow.Paths{Own: k.Own, Progress: k.Progress}, k.Checks
	e.ledger, e.branch = &ledger{plan: e.Plan}, branchOf(r.repo, taken.Branch, taken.Private)
	e.equip(ctx, true)
	books, err := r.root.Glob(k.globs())
	if err != nil {
		return err
	}
	switched, err := e.pool.Retake(ctx, taken.CheckoutTaken, r.alive, books)
	if err != nil {
		return err
	}
	r.journal.Heartbeat()
	r.theirs = e.pool.Theirs
	if err := r.landing(ctx); err != nil {
		return err
	}
	open := &job{Engine: e, Job: step.Job{Slot: workspace.FirstSlot, Calls: []step.Call{{}}}}
	if jobs := e.reopen(ctx); len(jobs) > 0 {
		open = jobs[0]
	}
	if open.Calls[0].Step.Kind == step.Agent {
		if err := r.books(k, taken.Plan, open.key, switched); err != nil {
			return err
		}
	}
	return open.salvage(ctx, switched)
}

// books puts back the plan and the other books that an agent was given, with
// the edits that it may make. A file edited since the crash is the user's, but
// for a mark on the agent's own task.
func (r recovery) books(k kept, planID, key string, switched bool) error {
	left, err := r.root.Read(k.globs())
	if err != nil {
		return err
	}
	restored := absent(left)
	maps.Copy(restored, k.Files)
	maps.Copy(restored, k.Shared)
	planLeft := maps.Clone(left)
	maps.DeleteFunc(planLeft, func(name string, _ []byte) bool { _, shared := k.Shared[name]; return shared || name == k.Progress })
	if was, err := k.plan(r.repo.Root); err == nil {
		maps.Copy(restored, was.Reconcile(was, planLeft, key, maxAdded).Plan.Files)
	}
	maps.DeleteFunc(restored, func(name string, _ []byte) bool {
		if left[name] == nil {
			return switched
		}
		return r.theirs(name)
	})
	if err := r.root.Write(restored); err != nil || switched {
		return err
	}
	return r.mark(planID, key, false)
}

// mark makes the plan in the checkout say whether a task is done, whatever else
// the user has changed in it.
func (r recovery) mark(planID, key string, done bool) error {
	var path string
	var options planfile.Options
	r.journal.View(func(s *journal.State) {
		if run := s.LastRunOf(planID); run != nil {
			path, options.DonePath = s.Plan(planID).Path, run.DonePath
		}
	})
	p, unreadable := planfile.Open(r.repo.Root, path, options)
	if unreadable != nil {
		return nil // whoever needs the plan reports it
	}
	same := false
	r.journal.View(func(s *journal.State) { same = s.Instance(journal.Listing(p, "")) == planID })
	if task, listed := p.Task(key); !same || !listed || (task.Status == plan.Done) == done {
		return nil
	}
	if !done {
		return r.root.Write(p.Unmark(key))
	}
	marked, err := p.Mark(key)
	if err != nil {
		return err
	}
	return r.root.Write(marked.Files)
}
