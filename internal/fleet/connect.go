package fleet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"ralph/internal/file/atomicfile"
	"ralph/internal/journal"
	"ralph/internal/project"
)

// minHeartbeat leaves room for a heartbeat to be late.
const minHeartbeat = 2 * pulse

// Flags implements cli.Remote.
func (c *Coordinator) Flags(set *pflag.FlagSet) {
	set.StringVar(
		&c.remote, "remote", "",
		"run the steps on the fleet's workers, sending code through the git remote of this `name`",
	)
	c.server.addFlags(set)
	set.DurationVar(
		&c.heartbeat, "heartbeat", 30*time.Second, "how long a worker may be silent before another takes over its step",
	)
}

// Wanted implements cli.Remote.
func (c *Coordinator) Wanted() bool { return c.remote != "" || c.server != server{} }

// Connect implements cli.Remote. It finds what would stop the run before
// anything is sent.
func (c *Coordinator) Connect(ctx context.Context, o project.Choices, j *journal.Journal) (notes []string, err error) {
	if c.remote == "" {
		return nil, errors.New("name the git remote through which code reaches the workers, as in --remote origin")
	}
	if c.heartbeat < minHeartbeat {
		return nil, fmt.Errorf("--heartbeat %s would take every worker for dead; give at least %s", c.heartbeat, minHeartbeat)
	}
	c.repo, c.journal, c.config = o.Repo, j, o.Config
	if c.mask, err = project.Secrets(ctx, o.Repo, o.Config); err != nil {
		return nil, err
	}
	if c.id, err = identity(j); err != nil {
		return nil, err
	}
	if c.depot, err = openDepot(ctx, c.repo, c.remote); err != nil {
		return nil, masked(c.mask, err)
	}
	if c.temporal, err = c.server.dial(ctx, "", slog.DiscardHandler); err != nil {
		return nil, err
	}
	c.host = worker.New(c.temporal, c.id, worker.Options{
		LocalActivityWorkerOnly:      true,
		StickyScheduleToStartTimeout: pulse, // how long Temporal looks for a killed coordinator
	})
	c.host.RegisterWorkflowWithOptions(jobWorkflow, workflow.RegisterOptions{Name: workflowName})
	if err := c.host.Start(); err != nil {
		c.temporal.Close()
		return nil, c.server.unreachable(err)
	}
	return c.notes(ctx), nil
}

// identity returns the name under which a checkout's jobs go. It is the same
// after a restart, but not in a copy of the checkout, nor with a new journal,
// whose steps are numbered afresh.
func identity(j *journal.Journal) (string, error) {
	var fresh bool
	j.View(func(s *journal.State) { fresh = s.Steps == 0 })
	path := j.Dir.Path("fleet-id")
	seed, err := os.ReadFile(path)
	if fresh || errors.Is(err, fs.ErrNotExist) {
		seed = []byte(rand.Text())
		err = atomicfile.Write(path, seed, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("name this checkout: %w", err)
	}
	digest := sha256.Sum256(append(seed, j.Dir...))
	return fmt.Sprintf("ralph-%x", digest[:8]), nil
}

func (c *Coordinator) notes(ctx context.Context) []string {
	notes := []string{
		fmt.Sprintf(
			"Steps go to the task queue %q at %s, and code through the remote %q.", c.server.queue, c.server.address,
			c.remote,
		),
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	queue, err := c.temporal.DescribeTaskQueue(ctx, c.server.queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err == nil && len(queue.GetPollers()) == 0 { // a real fault shows with the first step
		notes = append(
			notes, fmt.Sprintf("Warning: no worker is asking for work yet; Ralph waits %s for one.", patience(c.heartbeat)),
		)
	}
	return notes
}

// Close implements cli.Remote. Of this checkout's refs on the remote it leaves
// only those of the jobs that the next run will take up.
func (c *Coordinator) Close() error {
	c.host.Stop()
	c.temporal.Close()
	ctx := context.Background()
	refs, err := c.repo.RefsOn(ctx, c.remote, refsOf(c.id))
	if err == nil {
		err = c.repo.SetRefsOn(ctx, c.remote, c.spent(slices.Collect(maps.Keys(refs))))
	}
	if err != nil {
		return masked(
			c.mask, fmt.Errorf("remove %s/ from the remote %q, which the next run will do: %w", refsOf(c.id), c.remote, err),
		)
	}
	return nil
}
