package fleet

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names under which Temporal knows a job. The number changes with the form
// of a ticket or a parcel, so that unlike versions refuse each other's work.
const (
	workflowName = "ralph-job-1"
	activityName = "ralph-perform-1"
)

// maxTries bounds how often a job is handed to a worker. A try is not one of the
// task's attempts.
const maxTries = 5

// ticket tells a worker where to find a job. It, the receipt and a progress are
// all that passes through Temporal.
type ticket struct {
	// Job is the workflow's id, and names the job's refs.
	Job string `json:"job"`
	// Order is the parcel's commit, and Remote the coordinator's name for where it is.
	Order  string `json:"order"`
	Remote string `json:"remote"`

	Queue     string        `json:"queue"`
	Heartbeat time.Duration `json:"heartbeat"`
}

// receipt names the one report that counts, of all that tries may have pushed.
type receipt struct {
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
}

// jobWorkflow has a job performed by whichever worker is free. The coordinator
// hosts it, so that no worker's death holds it up. Temporal hands the activity
// on by itself, also while the coordinator is away.
func jobWorkflow(ctx workflow.Context, t ticket) (r receipt, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:        t.Queue,
		HeartbeatTimeout: t.Heartbeat,
		// Temporal wants a bound; the one that counts is limits.step, on the worker.
		StartToCloseTimeout: 30 * 24 * time.Hour,
		// A cancelled step still sends its work.
		WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval: 500 * time.Millisecond, MaximumInterval: pulse, MaximumAttempts: maxTries,
		},
	})
	err = workflow.ExecuteActivity(ctx, activityName, t).Get(ctx, &r)
	return r, err
}
