// Package overlap follows how the running tasks bear on each other: which have started
// from the unlanded work of others, and which collide. From that it learns how far
// ahead, and how wide, a run should go.
package overlap

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"ralph/internal/engine/ready"
)

// Tracker is safe for concurrent use.
type Tracker struct {
	jobs int
	// wake is signalled when work is claimed.
	wake chan struct{}
	// lane lets any number of tasks land, or one that has resolved a conflict.
	lane *semaphore.Weighted

	mu      sync.Mutex
	running map[string]ready.Running
	// stranded holds the running tasks that wait for one which has ended without landing.
	stranded map[string]bool
	changed  chan struct{} // closed when a task ends
	// reach is how many unlanded tasks another may start from, at most maxReach, and
	// width how many tasks may run.
	reach, maxReach, width int
	// contended holds the files in which tasks have conflicted.
	contended map[string]bool
}

// NewTracker returns the tracker of a run with so many jobs, which may overlap or not.
func NewTracker(jobs int, overlap bool) *Tracker {
	t := &Tracker{
		jobs:      jobs,
		width:     jobs,
		wake:      make(chan struct{}, 1),
		lane:      semaphore.NewWeighted(int64(jobs)),
		running:   map[string]ready.Running{},
		stranded:  map[string]bool{},
		contended: map[string]bool{},
		changed:   make(chan struct{}),
	}
	if overlap {
		t.reach, t.maxReach = jobs-1, jobs-1
	}
	return t
}

// Now returns the running tasks, how many may run, and how many unlanded ones another
// may start from.
func (t *Tracker) Now() (running map[string]ready.Running, width, reach int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.running), t.width, t.reach
}

// Wake returns a channel that is signalled when another task may be able to start.
func (t *Tracker) Wake() <-chan struct{} { return t.wake }

// Start notes that a task has started.
func (t *Tracker) Start(s ready.Start) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running[s.Key] = ready.Running{Ahead: s.Ahead}
}

// Claim notes whether a task's work is claimed, so that others may start from it.
func (t *Tracker) Claim(key string, claimed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r, running := t.running[key]
	if !running || r.Claimed == claimed {
		return
	}
	r.Claimed = claimed
	t.running[key] = r
	if !claimed && t.builtOn(key) {
		// The later work is carried over, which costs little: go on looking one ahead.
		t.reach = max(t.reach-1, min(t.reach, 1))
	}
	if claimed && t.reach > 0 {
		select {
		case t.wake <- struct{}{}:
		default:
		}
	}
}

func (t *Tracker) builtOn(key string) bool {
	for _, r := range t.running {
		if slices.Contains(r.Ahead, key) {
			return true
		}
	}
	return false
}

// End notes that a task is no longer running. If it is finished, having changed some
// files, those that started from it go on; otherwise they cannot.
func (t *Tracker) End(key string, finished bool, files []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case finished && !slices.ContainsFunc(files, func(name string) bool { return t.contended[name] }):
		t.width, t.reach = min(2*t.width, t.jobs), min(t.reach+1, t.maxReach)
	case !finished && t.builtOn(key):
		t.reach /= 2
	}
	delete(t.running, key)
	delete(t.stranded, key)
	for other, r := range t.running {
		if slices.Contains(r.Ahead, key) {
			r.Ahead = slices.DeleteFunc(slices.Clone(r.Ahead), func(k string) bool { return k == key })
			t.running[other], t.stranded[other] = r, t.stranded[other] || !finished
		}
	}
	close(t.changed)
	t.changed = make(chan struct{})
}

// ErrStranded reports that a task which another started from has ended without landing.
var ErrStranded = errors.New("a task that it depends on has not landed")

// Ahead returns the unlanded tasks that one started from, earliest first.
func (t *Tracker) Ahead(key string) ([]string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stranded[key] {
		return nil, ErrStranded
	}
	return t.running[key].Ahead, nil
}

// Await returns once the tasks that one started from have landed.
func (t *Tracker) Await(ctx context.Context, key string) error {
	for {
		t.mu.Lock()
		changed := t.changed
		t.mu.Unlock()
		if ahead, err := t.Ahead(key); err != nil || len(ahead) == 0 {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Collide notes that tasks have conflicted in some files. They run one at a time from
// now on, until one lands that leaves all such files alone.
func (t *Tracker) Collide(files []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range files {
		t.contended[name], t.width = true, 1
	}
}

// Enter waits until a task may go to the merge queue. If it is to be alone there, no
// other can land until it calls leave, so it need resolve a conflict only once.
func (t *Tracker) Enter(ctx context.Context, alone bool) (leave func(), err error) {
	weight := int64(1)
	if alone {
		weight = int64(t.jobs)
	}
	if err := t.lane.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { t.lane.Release(weight) }, nil
}
