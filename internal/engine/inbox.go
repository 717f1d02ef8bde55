package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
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

type reply struct {
	Error string `json:"error,omitempty"`
}

// ErrNotLive reports that no run is there to take an order.
var ErrNotLive = errors.New("no run is live in this checkout")

// Send hands an order to the live run, and returns once it has been carried out.
func Send(ctx context.Context, dir journal.Dir, o Order) error {
	if _, live := journal.Holder(dir); !live {
		return ErrNotLive
	}
	name := filepath.Join(inbox, strconv.FormatInt(time.Now().UnixNano(), 10)+"-"+strconv.Itoa(os.Getpid()))
	if err := store(dir, name+orderSuffix, o); err != nil {
		return err
	}
	defer os.Remove(dir.Path(name + orderSuffix))
	defer os.Remove(dir.Path(name + replySuffix))
	for poll := time.Tick(50 * time.Millisecond); ; {
		_, live := journal.Holder(dir)
		var r reply
		switch found, err := load(dir, name+replySuffix, &r); {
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

// readInbox carries out the orders that have come, and reports whether any had.
func (s *scheduler) readInbox() bool {
	entries, _ := os.ReadDir(s.Journal.Dir.Path(inbox)) // there is no inbox until an order is sent
	came := false
	for _, entry := range entries {
		name, isOrder := strings.CutSuffix(filepath.Join(inbox, entry.Name()), orderSuffix)
		if !isOrder {
			continue
		}
		var o Order
		if found, _ := load(s.Journal.Dir, name+orderSuffix, &o); !found || os.Remove(s.Journal.Dir.Path(name+orderSuffix)) != nil {
			continue // its sender has given up
		}
		var r reply
		if err := s.obey(o); err != nil {
			r.Error = err.Error()
		}
		s.fail(store(s.Journal.Dir, name+replySuffix, r))
		came = true
	}
	return came
}

func (s *scheduler) obey(o Order) error {
	if o.Verb == Stop {
		s.Stop()
		return s.record("", journal.Notice{Text: "stopping after this step, as 'ralph stop' asked"})
	}
	key, event, err := s.interpret(o)
	if err != nil {
		return err
	}
	if err := s.carryOut(key, event); err != nil {
		return err
	}
	if t := s.running[key]; t != nil && o.Verb == Skip {
		t.cancel()
	}
	s.streak = 0
	return nil
}
