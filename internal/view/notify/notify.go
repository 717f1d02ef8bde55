// Package notify tells the user, through a webhook or a command of theirs, that
// a run has ended or needs them. It never holds up or fails the run.
package notify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// The events that a [Message] can report.
const (
	Finished = "finished" // the run has ended, for whatever reason
	Blocked  = "blocked"  // a task has used up its attempts
	Question = "question" // an agent needs a decision
	Waiting  = "waiting"  // the run is waiting out a usage limit
)

const (
	queueLength   = 32
	deliveryLimit = 15 * time.Second
	closeLimit    = 5 * time.Second
	// maxTries and maxWait bound the patience with a busy receiver.
	maxTries = 4
	maxWait  = 5 * time.Minute
)

var errTooSlow = errors.New("it took too long")

// Config says where messages go. Either field may be empty.
type Config struct {
	Webhook string // an address to post JSON to
	Command string // a shell script
}

// A Message is one thing to tell the user.
type Message struct {
	Event string
	Text  string // complete on its own
	Task  string // empty if the event is about the whole run
	Plan  string
}

// A Notifier delivers messages in order, in the background. It is safe for
// concurrent use, and a nil Notifier delivers nothing.
type Notifier struct {
	abandon context.CancelCauseFunc
	workers sync.WaitGroup

	warnMu sync.Mutex
	warn   func(error)

	mu       sync.Mutex
	channels []channel // nil once closed
}

// A channel has its own queue, so that a slow one does not delay the other.
type channel struct {
	name    string
	deliver func(context.Context, Message) error
	queue   chan Message
}

// New returns a Notifier whose command runs in dir. It reports each failure to
// warn, one call at a time and from any goroutine, until Close returns.
func New(c Config, dir string, warn func(error)) *Notifier {
	ctx, abandon := context.WithCancelCause(context.Background())
	n := &Notifier{abandon: abandon, warn: warn}
	if address := strings.TrimSpace(c.Webhook); address != "" {
		n.open(ctx, "webhook", webhook(address).post)
	}
	if c.Command != "" {
		n.open(ctx, "command", command{script: c.Command, dir: dir}.run)
	}
	return n
}

func (n *Notifier) open(ctx context.Context, name string, deliver func(context.Context, Message) error) {
	c := channel{name: name, deliver: deliver, queue: make(chan Message, queueLength)}
	n.channels = append(n.channels, c)
	n.workers.Go(func() {
		for m := range c.queue {
			if err := c.send(ctx, m); err != nil {
				n.fail(c, err)
			}
			if ctx.Err() != nil {
				return
			}
		}
	})
}

// A busyError is a refusal that asks for the message again after a while.
type busyError struct {
	error
	wait time.Duration
}

// send delivers m, and again for as long as the receiver says that it is busy.
// No other failure is retried, since the message may have arrived.
func (c channel) send(ctx context.Context, m Message) error {
	for try := 1; ; try++ {
		attempt, cancel := context.WithTimeoutCause(ctx, deliveryLimit, errTooSlow)
		err := c.deliver(attempt, m)
		cancel()
		busy, ok := errors.AsType[*busyError](err)
		if !ok || try == maxTries || busy.wait > maxWait {
			return err
		}
		select {
		case <-time.After(busy.wait):
		case <-ctx.Done():
			return err
		}
	}
}

func (n *Notifier) fail(c channel, err error) {
	n.warnMu.Lock()
	defer n.warnMu.Unlock()
	if n.warn != nil {
		n.warn(fmt.Errorf("notify by %s: %w", c.name, err))
	}
}

// Send queues m and returns at once. A channel that has fallen far behind
// loses its oldest message, since the newest says where the run stands.
func (n *Notifier) Send(m Message) {
	if n == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, c := range n.channels {
		if len(c.queue) == cap(c.queue) {
			select {
			case <-c.queue:
				// The caller may hold a lock that warn needs.
				n.workers.Go(func() { n.fail(c, errors.New("too many messages are waiting; dropped the oldest")) })
			default:
			}
		}
		c.queue <- m
	}
}

// Close gives the queued messages a few seconds to arrive and abandons the rest.
func (n *Notifier) Close() {
	if n == nil {
		return
	}
	n.mu.Lock()
	for _, c := range n.channels {
		close(c.queue)
	}
	n.channels = nil
	n.mu.Unlock()

	timer := time.AfterFunc(closeLimit, func() { n.abandon(errTooSlow) })
	defer timer.Stop()
	n.workers.Wait()
	n.abandon(nil)
}
