package cli

import (
	"context"
	"errors"

	"ralph/internal/engine/recovery"
	"ralph/internal/journal"
)

// hold is a command's hold on a checkout's journal. Where Ralph has never run there is
// none until begin, so that a command which cannot start leaves nothing behind.
type hold struct {
	site
	Journal *journal.Journal
}

// takeHold takes the checkout's journal, if it has one, and recovers what a killed run left.
func takeHold(ctx context.Context) (*hold, error) {
	p, err := findRepository(ctx)
	if err != nil {
		return nil, err
	}
	h := &hold{site: p}
	if journal.Exists(p.dir()) {
		err = h.begin(ctx)
	}
	return h, err
}

// scratchHold returns a hold on a copy of the journal, for a command that changes nothing.
func scratchHold(ctx context.Context) (*hold, error) {
	p, err := findRepository(ctx)
	if err != nil {
		return nil, err
	}
	j, err := journal.Scratch(p.dir())
	return &hold{site: p, Journal: j}, err
}

// begin makes the journal, unless there is one.
func (h *hold) begin(ctx context.Context) (err error) {
	if h.Journal != nil {
		return nil
	}
	if h.Journal, err = journal.Open(h.dir()); err != nil {
		return err
	}
	if err := recovery.Recover(ctx, h.repo, h.Journal); err != nil {
		return errors.Join(err, h.Journal.Close())
	}
	return nil
}

// view calls fn with the journal's state, which is empty while there is no journal.
func (h *hold) view(fn func(*journal.State)) {
	if h.Journal == nil {
		fn(&journal.State{})
		return
	}
	h.Journal.View(fn)
}

func (h *hold) close() {
	if h.Journal != nil {
		_ = h.Journal.Close() // every event is on disk already
	}
	if h.repo.Hold != nil {
		_ = h.repo.Hold.Close() // else the next command waits until this process ends
		h.repo.Hold = nil
	}
}
