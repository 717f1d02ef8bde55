package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/file/atomicfile"
	"ralph/internal/journal"
)

// An order reaches a live run as a file in the inbox, and the run answers with
// a reply of the same name.
const (
	inbox       = "inbox"
	orderSuffix = ".order"
	replySuffix = ".reply"
)

// Interval is how often a live run looks for orders.
const Interval = 200 * time.Millisecond

type reply struct {
	Said    string  `json:"said,omitempty"`
	Error   string  `json:"error,omitempty"`
	Failure Failure `json:"failure,omitempty"`
}

func (r reply) outcome() (said string, err error) {
	switch {
	case r.Failure != "":
		return "", r.Failure
	case r.Error != "":
		return "", errors.New(r.Error)
	default:
		return r.Said, nil
	}
}

// ErrNotLive reports that no run is there to take an order.
var ErrNotLive = errors.New("no run is live in this checkout")

// Send hands an order to the live run. Once it has been carried out, Send returns what
// to tell the user.
func Send(ctx context.Context, dir journal.Dir, o Order) (said string, err error) {
	if err := o.Validate(); err != nil {
		return "", err
	}
	if _, live := journal.Holder(dir); !live {
		return "", ErrNotLive
	}
	name := filepath.Join(inbox, fmt.Sprintf("%d-%d", time.Now().UnixNano(), os.Getpid()))
	if err := dir.Store(name+orderSuffix, o); err != nil {
		return "", fmt.Errorf("send the order: %w", err)
	}
	defer func() {
		for _, suffix := range []string{orderSuffix, replySuffix, replySuffix + atomicfile.TempSuffix} {
			_ = dir.Discard(name + suffix) // nothing follows from a failure
		}
	}()
	for poll := time.Tick(50 * time.Millisecond); ; {
		_, live := journal.Holder(dir)
		var r reply
		switch found, err := dir.Load(name+replySuffix, &r); {
		case err != nil:
			return "", err
		case found:
			return r.outcome()
		case !live:
			return "", ErrNotLive
		}
		select {
		case <-poll:
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

// Received is an order whose sender waits for the reply.
type Received struct {
	Order
	dir  journal.Dir
	name string
}

// Reply tells the sender the outcome.
func (r Received) Reply(said string, outcome error) error {
	answer := reply{Said: said}
	if outcome != nil {
		answer.Error = outcome.Error()
		answer.Failure, _ = errors.AsType[Failure](outcome)
	}
	if err := r.dir.Store(r.name+replySuffix, answer); err != nil {
		return fmt.Errorf("reply to an order: %w", err)
	}
	return nil
}

// Take takes the oldest of the wanted orders from the inbox, if there is one.
func Take(dir journal.Dir, wanted func(Order) bool) (_ Received, ok bool) {
	entries, _ := os.ReadDir(dir.Path(inbox)) // there is no inbox until an order is sent
	for _, entry := range entries {
		name, isOrder := strings.CutSuffix(filepath.Join(inbox, entry.Name()), orderSuffix)
		if !isOrder {
			continue
		}
		var o Order
		if found, _ := dir.Load(name+orderSuffix, &o); !found || !wanted(o) {
			continue
		}
		if err := os.Remove(dir.Path(name + orderSuffix)); err != nil {
			continue // its sender has given up
		}
		return Received{Order: o, dir: dir, name: name}, true
	}
	return Received{}, false
}

// TakeStop takes an order to stop from the inbox, if there is one, and leaves all others.
func TakeStop(dir journal.Dir) bool {
	stop, came := Take(dir, func(o Order) bool { return o.Verb == Stop })
	if came {
		_ = stop.Reply("", nil) // its sender sees the run end, even without a reply
	}
	return came
}
