// Package land is the merge queue: the only code that moves the branch
// forward. It does so only to code that has passed the checks exactly as it
// lands.
package land

import (
	"context"
	"errors"
	"slices"
	"sync"

	"ralph/internal/workspace"
)

// Top is the branch as it is, or as it will be if those ahead in the queue land.
type Top struct {
	Commit string
	// Code is equal for two tops whose trees differ in bookkeeping at most, so
	// that a check of one is a check of the other.
	Code string
}

// Candidate is finished work that wants to land. Its methods are called one at
// a time, any number of times.
type Candidate interface {
	// Stack puts the work on a top, and returns the new one.
	Stack(ctx context.Context, onto Top) (Top, error)
	// Check checks what Stack last returned, unless its code has been checked.
	Check(ctx context.Context) error
	// Land moves the branch to what Stack last returned.
	Land(ctx context.Context) error
}

// ErrUnfit is wrapped by a candidate's error when it conflicts with a top or
// fails the checks there. That is final only if the top is the branch's own.
var ErrUnfit = errors.New("does not fit the branch")

// ErrMoved is returned by Land when the branch or the plan changed under it.
var ErrMoved = workspace.ErrMoved

// maxMoves is how often one candidate starts over because of ErrMoved.
const maxMoves = 10

// Queue lands candidates one at a time, in the order they come. Each is stacked
// on those ahead of it at once and checked there while it waits, so candidates
// that come together wait for one round of checks.
type Queue struct {
	// Tip returns the branch as it is.
	Tip func(context.Context) (Top, error)

	mu      sync.Mutex
	tickets []*ticket
	changed chan struct{} // closed when tickets or their tops change
}

// ticket is a place in the queue.
type ticket struct {
	// onto and top are what the candidate was last stacked on, and what it
	// expects to leave. The top is zero until then.
	onto, top Top
}

// Submit returns nil once c has landed.
func (q *Queue) Submit(ctx context.Context, c Candidate) error {
	t := &ticket{}
	q.update(func() { q.tickets = append(q.tickets, t) })
	defer q.update(func() { q.tickets = slices.DeleteFunc(q.tickets, func(other *ticket) bool { return other == t }) })

	for moves := 0; ; {
		onto, first, err := q.await(ctx, t)
		if err == nil && first {
			onto, err = q.Tip(ctx)
		}
		if err == nil {
			err = q.try(ctx, t, c, onto)
		}
		if err == nil && first {
			err = c.Land(ctx)
		}
		switch {
		case !first && (err == nil || errors.Is(err, ErrUnfit)):
		case errors.Is(err, ErrMoved) && moves < maxMoves:
			moves++
		default:
			return err
		}
	}
}

// try stacks and checks a candidate. Those behind build on it unless it fails.
func (q *Queue) try(ctx context.Context, t *ticket, c Candidate, onto Top) error {
	top, err := c.Stack(ctx, onto)
	if err == nil {
		q.update(func() { t.onto, t.top = onto, top })
		err = c.Check(ctx)
	}
	if err != nil {
		q.update(func() { t.onto, t.top = onto, onto })
	}
	return err
}

// await blocks until t is first, or has new code to be stacked on.
func (q *Queue) await(ctx context.Context, t *ticket) (onto Top, first bool, err error) {
	for {
		q.mu.Lock()
		ahead, changed := q.tickets[:slices.Index(q.tickets, t)], q.changed
		first = len(ahead) == 0
		onto, known := forecast(ahead)
		fresh := known && onto.Code != t.onto.Code
		q.mu.Unlock()
		if first || fresh {
			return onto, first, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return Top{}, false, context.Cause(ctx)
		}
	}
}

// forecast returns the top that tickets will leave, once each has been stacked
// on the one before it.
func forecast(tickets []*ticket) (top Top, known bool) {
	for i, t := range tickets {
		if t.top == (Top{}) || i > 0 && t.onto.Code != top.Code {
			return Top{}, false
		}
		top = t.top
	}
	return top, len(tickets) > 0
}

func (q *Queue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	if q.changed != nil {
		close(q.changed)
	}
	q.changed = make(chan struct{})
}
