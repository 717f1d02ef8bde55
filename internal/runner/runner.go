// Package runner performs jobs on this machine: it readies a slot, starts the
// agents or the checks there, and returns what they left.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Machine is what all jobs on this machine share. Jobs in different slots may run at once.
type Machine struct {
	repo  *git.Repo
	slots workspace.Slots
	mask  *secret.Masker
	// state holds what the checks have shown here, from run to run.
	state journal.Dir

	serial sync.Mutex // held by a check that must run alone

	mu    sync.Mutex
	ports map[int]int // by slot
}

// NewMachine returns the machine that has the slots of a checkout.
func NewMachine(repo *git.Repo, slots workspace.Slots, mask *secret.Masker) *Machine {
	return &Machine{repo: repo, slots: slots, mask: mask, state: journal.In(repo.GitDir), ports: map[int]int{}}
}

// Local is the step.Runner of a machine, under one run's settings.
type Local struct {
	machine *Machine
	config  config.Config
	// dir receives each step's prompt, output and screenshots.
	dir  journal.Dir
	mask *secret.Masker
}

// With returns a runner that has some settings, and keeps its steps' files in dir.
func (m *Machine) With(c config.Config, dir journal.Dir) *Local {
	return &Local{machine: m, config: c, dir: dir, mask: m.mask}
}

// Run performs a job in its slot.
func (l *Local) Run(ctx context.Context, job step.Job, o step.Observer) (step.Product, error) {
	if l.runsNothing(job) {
		return skip(job, o)
	}
	keep := context.WithoutCancel(ctx) // an interrupt must not keep work from being saved
	given, err := l.machine.slots.Slot(keep, job.Slot, job.Kind())
	if err != nil {
		return step.Product{}, err
	}
	slot := &jobSlot{Slot: given, job: job}
	if err := slot.Show(keep, job); err != nil {
		return step.Product{}, err
	}
	if err := l.mask.Refresh(keep); err != nil { // the slot has the user's .env as it is now
		return step.Product{}, err
	}
	err = l.perform(ctx, slot, job, o)
	product, captureErr := slot.Capture(keep)
	if captureErr != nil {
		return step.Product{}, errors.Join(err, fmt.Errorf("save what the step left: %w", captureErr))
	}
	return product, err
}

// runsNothing reports whether a job is a check step that has no check, and can find none.
func (l *Local) runsNothing(job step.Job) bool {
	s := job.Calls[0].Step
	return s.Kind == step.Check && len(s.Checks) == 0 && !s.Browse && !s.Detect && l.config.Workspace.Setup == ""
}

// skip is Run for such a job, which needs no slot.
func skip(job step.Job, o step.Observer) (step.Product, error) {
	if err := o.Started(); err != nil {
		return step.Product{}, err
	}
	err := o.Finished(job.Calls[0].ID, step.Result{Result: agent.Result{Outcome: agent.Finished}})
	return step.Product{Snapshot: job.From, Unchanged: true}, err
}

// Resume returns what a killed run left in the job's slot. Its steps ended with that run.
func (l *Local) Resume(ctx context.Context, job step.Job, _ step.Observer) (step.Product, error) {
	product, err := l.machine.slots.Salvage(context.WithoutCancel(ctx), job)
	if err != nil {
		return step.Product{}, fmt.Errorf("save what the last run left: %w", err)
	}
	return product, nil
}

func (l *Local) perform(ctx context.Context, slot *jobSlot, job step.Job, o step.Observer) error {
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
	slot *jobSlot
	job  step.Job
	step.Call
	observer step.Observer
}

func (l *Local) call(ctx context.Context, r run) (result step.Result, err error) {
	var log io.WriteCloser
	if log, err = OpenLog(l.dir, l.machine.repo.Root, l.mask, r.Call); err != nil {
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
