package beads

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"ralph/internal/command/tracker"
	"ralph/internal/file/atomicfile"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/view"
)

// closedFile, beside the journal, lists the landings that Beads has been told
// of. Without it, an issue that someone reopened would be closed again.
const closedFile = "beads-closed"

// Closer follows the journal, and closes the issue of each task that lands.
// It works beside the run, which never waits for bd or fails with it.
type Closer struct {
	bd     Client
	record string
	warn   func(error)
	// own holds the tasks that are the user's. Any other is an issue's, so that
	// one which is imported during the run is closed too.
	own map[string]bool

	mu sync.Mutex
	// due holds every landing of the plan.
	due  []landing
	wake chan struct{}
	done chan struct{}
}

type landing struct{ id, commit string }

func (l landing) line() string { return l.commit + " " + l.id + "\n" }

// NewCloser returns the Closer of a plan, or nil if that is not from Beads.
func NewCloser(bd Client, dir journal.Dir, p *plan.Plan, warn func(error)) *Closer {
	from, tasks := tracker.Origin(p)
	if from != Tracker {
		return nil
	}
	c := &Closer{
		bd: bd, record: dir.Path(closedFile), warn: warn, own: map[string]bool{},
		wake: make(chan struct{}, 1), done: make(chan struct{}),
	}
	for _, t := range p.Tasks {
		c.own[t.Key] = true
	}
	for _, t := range tasks {
		delete(c.own, t.Key)
	}
	go c.work(c.wake)
	return c
}

// Observe takes an event of the journal. The start of a run catches up with
// what earlier ones landed, and its end with what could not be closed before.
func (c *Closer) Observe(e journal.Event, state *journal.State) {
	run := state.LastRun()
	switch e.Data.(type) {
	case journal.RunStarted, journal.Landed:
		// There bd's writes to .beads would be taken for the next task's work.
		if run == nil || run.InPlace {
			return
		}
	case journal.RunEnded:
	default:
		return
	}
	if run == nil || run.NoCommit || run.DryRun {
		return
	}
	var due []landing
	for _, t := range state.Plan(run.Plan).Tasks {
		if t.Landing != nil && !c.own[t.Key] {
			due = append(due, landing{t.ID, t.Landing.Commit})
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.due = due
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Close waits until Beads has been told what there is to tell.
func (c *Closer) Close() {
	c.mu.Lock()
	wake := c.wake
	c.wake = nil // events may still come
	c.mu.Unlock()
	close(wake)
	<-c.done
}

func (c *Closer) work(wake <-chan struct{}) {
	defer close(c.done)
	var last error
	for range wake {
		c.mu.Lock()
		due := c.due
		c.mu.Unlock()
		last = c.tell(context.Background(), due)
	}
	if last != nil {
		c.warn(fmt.Errorf("not every landed task is closed in Beads, so the next run tries again: %w", last))
	}
}

// tell closes the issues of the landings that Beads has not been told of.
func (c *Closer) tell(ctx context.Context, due []landing) error {
	record, err := os.ReadFile(c.record)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	told := func(l landing) bool { return bytes.Contains(record, []byte(l.line())) }
	due = slices.DeleteFunc(slices.Clone(due), told)
	if len(due) == 0 {
		return nil
	}
	closed, err := c.close(ctx, due)
	for _, l := range closed {
		record = append(record, l.line()...)
	}
	return errors.Join(err, atomicfile.Write(c.record, record, 0o600))
}

// close returns the landings whose issues are not open any more.
func (c *Closer) close(ctx context.Context, due []landing) ([]landing, error) {
	open, err := c.bd.open(ctx)
	if err != nil {
		return nil, err
	}
	var failure error
	for _, l := range due {
		if open[l.id] {
			reason := "--reason=Landed by Ralph in " + view.Commit(l.commit)
			failure = errors.Join(failure, c.bd.run(ctx, io.Discard, "close", reason, "--", l.id))
		}
	}
	// Some versions of bd exit 0 after a close that they refused.
	if open, err = c.bd.open(ctx); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(due, func(l landing) bool { return open[l.id] }); i >= 0 && failure == nil {
		failure = fmt.Errorf("bd left %s open; 'bd close %[1]s' says why", due[i].id)
	}
	return slices.DeleteFunc(due, func(l landing) bool { return open[l.id] }), failure
}

// open returns the ids of the issues that are not closed.
func (c Client) open(ctx context.Context) (map[string]bool, error) {
	issues, err := c.export(ctx)
	if err == nil && len(issues) == 0 {
		err = errors.New("bd export: the database is empty; in a new clone, run 'bd init'")
	}
	open := map[string]bool{}
	for _, i := range issues {
		open[i.ID] = !i.closed()
	}
	return open, err
}
