// Package runner performs jobs on this machine: it readies a slot, starts the
// agents or the checks there, and returns what they left.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Local is the step.Runner of one machine. Jobs in different slots may run at
// once.
type Local struct {
	Pool   *workspace.Pool
	Config config.Config
	// Dir receives each step's prompt, output and screenshots.
	Dir  journal.Dir
	Mask *secret.Masker

	origin *Local // set by With

	serial sync.Mutex // held by a check that must run alone

	mu    sync.Mutex
	ports map[int]int // by slot
}

// With returns a runner with other settings and another folder, which shares
// l's slots, its ports and its lock for serial checks.
func (l *Local) With(c config.Config, dir journal.Dir) *Local {
	return &Local{Pool: l.Pool, Config: c, Dir: dir, Mask: l.Mask, origin: l.machine()}
}

// machine returns the runner that holds what all jobs on this machine share.
func (l *Local) machine() *Local { return cmp.Or(l.origin, l) }

// Run performs a job in its slot.
func (l *Local) Run(ctx context.Context, job step.Job, o step.Observer) (step.Product, error) {
	keep := context.WithoutCancel(ctx) // an interrupt must not keep work from being saved
	slot, err := l.Pool.Slot(keep, job.Slot, job.From.Commit)
	if err != nil {
		return step.Product{}, err
	}
	slot.Own = job.Own
	if runsNothing(slot, job) {
		return step.Product{Snapshot: job.From, Unchanged: true}, l.perform(ctx, slot, job, o)
	}
	if err := slot.Show(keep, job.From, job.Edits()); err != nil {
		return step.Product{}, err
	}
	err = l.perform(ctx, slot, job, o)
	product, captureErr := slot.Capture(keep)
	if captureErr != nil {
		product = step.Product{}
	}
	return product, errors.Join(err, captureErr)
}

// Resume returns what a killed run left in the job's slot. Its steps ended
// with that run.
func (l *Local) Resume(ctx context.Context, job step.Job, _ step.Observer) (step.Product, error) {
	return l.Pool.Salvage(context.WithoutCancel(ctx), job.Slot, job.From)
}

func (l *Local) perform(ctx context.Context, slot *workspace.Slot, job step.Job, o step.Observer) error {
	if err := supply(slot, job); err != nil {
		return err
	}
	if err := os.MkdirAll(l.evidenceDir(job), 0o700); err != nil {
		return fmt.Errorf("make a folder for screenshots: %w", err)
	}
	if err := o.Started(); err != nil {
		return err
	}
	var calls errgroup.Group
	for _, call := range job.Calls {
		calls.Go(func() error {
			result, err := l.call(ctx, run{slot, job, call, o})
			if err != nil {
				return fmt.Errorf("run the %s step: %w", call.Step.Label(), err)
			}
			return o.Finished(call.ID, result)
		})
	}
	return calls.Wait()
}

// run is one call of a job, in its slot.
type run struct {
	slot *workspace.Slot
	job  step.Job
	step.Call
	observer step.Observer
}

func (l *Local) call(ctx context.Context, r run) (result step.Result, err error) {
	var log io.WriteCloser
	if log, err = OpenLog(l.Dir, l.Pool.Repo.Root, l.Mask, r.Call); err != nil {
		return result, err
	}
	if r.Step.Kind == step.Agent {
		began := time.Now()
		result, err = l.agent(ctx, r, log)
		fmt.Fprint(log, r.Step.Log.Footer(result, time.Since(began)))
	} else {
		result, err = l.checks(ctx, r, log)
	}
	result.Evidence = Screenshots(l.evidenceDir(r.job))
	return result, errors.Join(err, log.Close())
}

// supply writes the job's inputs into its slot.
func supply(slot *workspace.Slot, job step.Job) error {
	inputs := plan.Files{}
	if slot.InPlace() {
		// The watched files here are the user's own, and newer than any copy.
		maps.Copy(inputs, job.Inputs)
		maps.DeleteFunc(inputs, func(name string, _ []byte) bool { return workspace.Matches(job.Watch, name) })
	} else {
		stale, err := slot.Glob(job.Watch)
		if err != nil {
			return err
		}
		for _, name := range stale {
			inputs[name] = nil
		}
		maps.Copy(inputs, job.Inputs)
	}
	for _, call := range job.Calls {
		if call.Step.Signal != "" {
			inputs[call.Step.Signal] = nil
			if err := slot.Unlink(call.Step.Signal); err != nil {
				return err
			}
			if err := os.MkdirAll(filepath.Dir(slot.Path(call.Step.Signal)), 0o755); err != nil {
				return err
			}
		}
	}
	return slot.Write(workspace.Inside(inputs))
}
