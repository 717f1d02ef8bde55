package fleet

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/file/atomicfile"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/runner"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// Coordinator is the step.Runner that has workers perform the jobs.
type Coordinator struct {
	// These come from flags, and the rest from Connect.
	server    server
	remote    string
	heartbeat time.Duration

	repo    *git.Repo
	journal *journal.Journal
	config  *config.Config
	mask    *secret.Masker
	// id names the checkout, and the task queue on which host runs its workflows.
	id       string
	depot    depot
	temporal client.Client
	host     worker.Worker

	mu sync.Mutex
	// delivered holds the refs of finished jobs that are still on the remote.
	delivered []string
	// served is when a worker was last seen with one of the run's jobs.
	served time.Time
}

// jobID returns the id of the workflow for the job that starts with a step.
func (c *Coordinator) jobID(firstStep int) string { return c.id + "/" + strconv.Itoa(firstStep) }

// Run implements step.Runner.
func (c *Coordinator) Run(ctx context.Context, job step.Job, o step.Observer) (step.Product, error) {
	t, err := c.post(ctx, job)
	if err != nil {
		return step.Product{}, err
	}
	// Journalled first, so that no job runs of which the next run would not know.
	if err := o.Started(); err != nil {
		return step.Product{}, err
	}
	starting, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience(c.heartbeat))
	defer cancel()
	_, err = c.temporal.ExecuteWorkflow(
		starting, client.StartWorkflowOptions{ID: t.Job, TaskQueue: c.id, EnableEagerStart: true}, workflowName, t,
	)
	if err != nil {
		return step.Product{}, c.server.unreachable(err) // it may have started all the same, so the job stays open
	}
	return c.collect(ctx, job, o)
}

// Resume implements step.Runner. A job that was never dispatched, or that no
// worker could do, counts as interrupted: what was wrong may have been mended.
func (c *Coordinator) Resume(ctx context.Context, job step.Job, o step.Observer) (step.Product, error) {
	product, err := c.collect(ctx, job, o)
	if is[*undoneError](err) {
		return product, nil
	}
	return product, err
}

// post puts a job's order on the remote. The same push takes the refs of saved
// jobs away: until then they told git which commits the remote has.
func (c *Coordinator) post(ctx context.Context, job step.Job) (ticket, error) {
	t := ticket{Job: c.jobID(job.Calls[0].ID), Remote: c.remote, Queue: c.server.queue, Heartbeat: c.heartbeat}
	o, err := c.order(job)
	if err != nil {
		return t, err
	}
	if t.Order, err = pack(ctx, c.repo, job.From.Commit, o); err != nil {
		return t, err
	}
	c.mu.Lock()
	refs := c.spent(c.delivered)
	c.delivered = slices.DeleteFunc(c.delivered, func(ref string) bool {
		_, going := refs[ref] // if the push fails, Close finds it
		return going
	})
	c.mu.Unlock()
	refs[orderRef(t.Job)] = t.Order
	return t, c.depot.send(ctx, patience(c.heartbeat), refs)
}

// spent returns the deletion of those refs whose job the journal has closed.
func (c *Coordinator) spent(refs []string) map[string]string {
	open := map[string]bool{}
	c.journal.View(func(s *journal.State) {
		for _, p := range s.Plans {
			for _, t := range append([]*journal.Task{p.Task("")}, p.Tasks...) {
				if len(t.Running) > 0 {
					open[refsOf(c.jobID(t.Running[0].ID))] = true
				}
			}
		}
	})
	deletions := map[string]string{}
	for _, ref := range refs {
		if !open[path.Dir(ref)] {
			deletions[ref] = ""
		}
	}
	return deletions
}

// order leaves out of a job what concerns only this machine, and files its prompts.
func (c *Coordinator) order(job step.Job) (order, error) {
	job.Inputs = workspace.Inside(job.Inputs)
	job.Watch = slices.DeleteFunc(slices.Clone(job.Watch), func(glob string) bool { return !filepath.IsLocal(glob) })
	job.Calls = slices.Clone(job.Calls)
	for i, call := range job.Calls {
		job.Calls[i].Step.Log = step.LogCopy{}
		if call.Step.Kind != step.Agent {
			continue
		}
		err := atomicfile.Write(
			c.journal.Dir.StepFile(call.ID, journal.PromptFile), []byte(call.Prompt), 0o600,
		)
		if err != nil {
			return order{}, err
		}
	}
	dir := c.evidenceDir(job)
	names, err := workspace.Folder(dir).Glob([]string{"**"})
	if err != nil {
		return order{}, err
	}
	screenshots, err := readScreenshots(dir, names)
	return order{
		Job: job, Limits: c.config.Limits, Sandbox: c.config.Sandbox.On(),
		Browser:     config.Browser{Serve: c.config.Browser.Serve, URL: c.config.Browser.URL},
		Screenshots: screenshots, EvidenceDir: dir,
	}, err
}

func (c *Coordinator) evidenceDir(job step.Job) string {
	return filepath.Join(c.journal.Dir.Evidence(), job.Evidence)
}

// collect waits for a job, and tells o what came of it. As long as that is not
// known it returns no product, which leaves the job open for the next run.
func (c *Coordinator) collect(ctx context.Context, job step.Job, o step.Observer) (step.Product, error) {
	f := &follower{Coordinator: c, job: c.jobID(job.Calls[0].ID), relay: relay{to: o}}
	got, why := f.follow(ctx)
	if why != nil && !is[*undoneError](why) {
		return step.Product{}, why
	}
	ctx, cancel := linger(ctx)
	defer cancel()
	if got == (receipt{}) {
		// Temporal forgets old workflows, and a development server all of them.
		var err error
		if got, err = c.depot.findReport(ctx, f.job); err != nil {
			return step.Product{}, err
		}
	}
	if got == (receipt{}) {
		return abandon(job, o, why)
	}
	if err := c.depot.fetch(ctx, patience(c.heartbeat), got.Ref, ""); err != nil {
		return step.Product{}, err
	}
	r, err := unpack[report](ctx, c.repo, got.Commit)
	if err != nil {
		return step.Product{}, err
	}
	f.relay.pass(r.Progress)
	if err := c.file(job, r, o); err != nil {
		return step.Product{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delivered = append(c.delivered, orderRef(f.job), got.Ref)
	return r.Product, nil
}

// abandon closes a job of which nothing came.
func abandon(job step.Job, o step.Observer, why error) (step.Product, error) {
	for _, call := range job.Calls {
		if err := o.Finished(call.ID, step.Result{Result: agent.Result{Outcome: agent.Interrupted}}); err != nil {
			return step.Product{}, err
		}
	}
	return step.Product{Snapshot: job.From, Unchanged: true}, why
}

// file puts a report's logs and screenshots where a local step leaves them, and
// passes its results on.
func (c *Coordinator) file(job step.Job, r report, o step.Observer) error {
	evidence := workspace.Folder(c.evidenceDir(job))
	if err := evidence.Write(workspace.Inside(r.Screenshots)); err != nil {
		return err
	}
	for _, call := range job.Calls {
		log, err := runner.OpenLog(c.journal.Dir, c.repo.Root, c.mask, call)
		if err != nil {
			return err
		}
		_, err = log.Write(r.Logs[call.ID])
		if err := errors.Join(err, log.Close()); err != nil {
			return fmt.Errorf("keep the step's log: %w", err)
		}
		result := r.Results[call.ID]
		result.Evidence = slices.DeleteFunc(result.Evidence, func(name string) bool { return !filepath.IsLocal(name) })
		for i, name := range result.Evidence {
			result.Evidence[i] = evidence.Path(name)
		}
		if call.Step.Kind == step.Agent {
			// A resumed job has newer inputs than its worker had, and what landed
			// meanwhile must not look like the agent's undoing.
			result.Left = edited(watched(job), result.Left)
		}
		if err := o.Finished(call.ID, result); err != nil {
			return err
		}
	}
	return nil
}
