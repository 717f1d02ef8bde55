package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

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
	Error string `json:"error,omitempty"`
}

// ErrNotLive reports that no run is there to take an order.
var ErrNotLive = errors.New("no run is live in this checkout")

// Send hands an order to the live run, and returns once it has been carried out.
func Send(ctx context.Context, dir journal.Dir, o Order) error {
	if err := o.Validate(); err != nil {
		return err
	}
	if _, live := journal.Holder(dir); !live {
		return ErrNotLive
	}
	name := filepath.Join(inbox, fmt.Sprintf("%d-%d", time.Now().UnixNano(), os.Getpid()))
	if err := dir.Store(name+orderSuffix, o); err != nil {
		return fmt.Errorf("send the order: %w", err)
	}
	defer os.Remove(dir.Path(name + orderSuffix))
	defer os.Remove(dir.Path(name + replySuffix))
	for poll := time.Tick(50 * time.Millisecond); ; {
		_, live := journal.Holder(dir)
		var r reply
		switch found, err := dir.Load(name+replySuffix, &r); {
		case err != nil:
			return err
		case r.Error != "":
			return errors.New(r.Error)
		case found:
			return nil
		case !live:
			return ErrNotLive
		}
		select {
		case <-poll:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Receive has obey carry out the orders that have come, and tells each sender the
// outcome. It reports whether any had.
func Receive(dir journal.Dir, obey func(Order) error) (came bool, err error) {
	return receive(dir, func(Order) bool { return true }, obey)
}

func receive(dir journal.Dir, wanted func(Order) bool, obey func(Order) error) (came bool, err error) {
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
		var r reply
		if err := obey(o); err != nil {
			r.Error = err.Error()
		}
		came, err = true, errors.Join(err, dir.Store(name+replySuffix, r))
	}
	return came, err
}

// TakeStop takes an order to stop from the inbox, if there is one, and leaves all others.
func TakeStop(dir journal.Dir) bool {
	came, _ := receive(dir, func(o Order) bool { return o.Verb == Stop }, func(Order) error { return nil })
	return came // its sender sees the run end, even without a reply
}
