// Package fleet runs a plan's steps on other machines. It is the only code that
// imports Temporal, and only ralph-fleet links it.
//
// The coordinator is an ordinary run whose step.Runner sends each job away. A
// worker performs the job as any run would, in a worktree of its own clone.
// Between them, git carries whatever is large or private (see parcel.go), and
// Temporal says who does what, and notices when a worker is gone (workflow.go).
package fleet

import (
	"context"
	"time"
)

// pulse is how often a worker reports on a job, and the coordinator looks.
const pulse = time.Second

// patience returns how long a silent server, a failing remote or a fleet that
// takes no work is waited for.
func patience(heartbeat time.Duration) time.Duration { return 2 * heartbeat }

// persist calls try until it succeeds or limit has passed.
func persist(ctx context.Context, limit time.Duration, try func() error) error {
	deadline := time.Now().Add(limit)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		err := try()
		if err == nil || time.Now().Add(pause).After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
