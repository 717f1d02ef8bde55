// Package recovery clears up after a run that was killed. It settles that run's landing,
// and gets its work out of the checkout and the worktrees. It judges nothing: the next
// run inspects that work as it does any other.
//
// Recovery may be killed in its turn, so each of its parts can be done twice. It tells
// the user's edits from the run's by their time, and records them before it writes
// anything itself.
package recovery

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proc"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// releasePatience is how long a killed run's commands get to end.
const releasePatience = time.Minute

type recovery struct {
	repo    *git.Repo
	root    workspace.Folder
	journal *journal.Journal
	// alive is when the last run ended. What has changed since is the user's.
	alive time.Time
}

// Recover must be called once a journal is opened, before the plan or the configuration
// is read. It waits for what a killed run left running, finishes or takes back its
// landing, and saves the work that it left in the checkout. It also gives repo its Hold,
// and starts the journal's heartbeat.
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
		if err := r.repo.ClearLitter(r.alive); err != nil {
			return err
		}
		if err := workspace.ReleaseBranches(ctx, r.repo); err != nil {
			return err
		}
	}
	if err := r.rebase(ctx); err != nil {
		return err
	}
	if err := workspace.RetreatCatchUp(ctx, r.repo, r.alive); err != nil {
		return err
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
	var last *journal.Run
	r.journal.View(func(s *journal.State) { last = s.LastRun() })
	if last != nil {
		err = workspace.NewBranch(r.repo, last.Branch).DropStandIn(ctx)
	}
	return errors.Join(err, workspace.ClearTemps(ctx, r.repo))
}

// inWorktrees settles the landing, and takes back what an agent had done to the branch.
// What the worktrees hold is saved once a run has its slots.
func (r recovery) inWorktrees(ctx context.Context) error {
	if err := r.landing(ctx, nil); err != nil {
		return err
	}
	var branch *workspace.Branch
	r.journal.View(func(s *journal.State) {
		if run := s.LastRun(); run != nil && run.Ended.IsZero() && len(s.Plan(run.Plan).OpenJobs()) > 0 {
			branch = workspace.NewBranch(r.repo, run.Branch)
			branch.Recall(run.Tip)
		}
	})
	if branch == nil {
		return nil
	}
	return branch.Mend(ctx)
}

// Vacate saves what killed runs of other plans left in the worktrees, which a run of
// the log's plan is about to use. Their jobs stay open until those plans run again.
func Vacate(
	ctx context.Context, repo *git.Repo, j *journal.Journal, log journal.Log, slots workspace.Slots, own []string,
) error {
	open := map[*journal.Task]string{}
	log.View(func(s *journal.State, running *journal.Plan) {
		for _, p := range s.Plans {
			for _, t := range p.OpenJobs() {
				if p != running && t.Salvaged == nil && !t.Running[0].Remote {
					open[t] = p.ID
				}
			}
		}
	})
	for t, plan := range open {
		job := t.Job()
		job.Own = own
		product, err := slots.Salvage(ctx, job)
		if err != nil {
			return fmt.Errorf("save what a run of another plan left: %w", err)
		}
		if err := keep(ctx, repo, j.Of(plan), t.Key, job, product); err != nil {
			return err
		}
	}
	return nil
}

// keep pins what an open job has left, and records it for the run that closes the job.
func keep(ctx context.Context, repo *git.Repo, log journal.Log, key string, job step.Job, left step.Product) error {
	if !left.Unchanged && !left.Empty() {
		if _, err := project.Pin(ctx, repo, log.Plan(), key, job.Calls[0].ID, left.Commit); err != nil {
			return err
		}
	}
	return log.Record(key, journal.Salvaged{Product: left})
}
