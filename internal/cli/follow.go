package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/command/follow"
	"ralph/internal/command/forge"
	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/view"
	"ralph/internal/view/load"
	"ralph/internal/workspace"
)

// followFlags are the flags of 'ralph pr' that only --follow uses.
type followFlags struct {
	set     *pflag.FlagSet
	limits  follow.Limits
	trusted []string
}

func newFollowFlags() *followFlags {
	f := &followFlags{set: pflag.NewFlagSet("follow", pflag.ContinueOnError)}
	f.set.SortFlags = false
	f.set.IntVar(&f.limits.Rounds, "rounds", 5, "with --follow: how often to work and push")
	f.set.DurationVar(&f.limits.Time, "for", 2*time.Hour, "with --follow: how long to stay")
	f.set.Float64Var(&f.limits.Budget, "budget", 20,
		"with --follow: start no agent beyond this many `dollars`; 0 is no limit")
	f.set.DurationVar(&f.limits.Pause, "every", 30*time.Second, "with --follow: the time between two looks")
	f.set.BoolVar(&f.limits.UntilGreen, "until-green", false,
		"with --follow: end once CI has finished and nothing is left to do")
	addTrustFlag(f.set, &f.trusted)
	return f
}

func (f *followFlags) validate(following bool) (err error) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !following {
			err = fmt.Errorf("--%s needs --follow", flag.Name)
		}
	})
	if l := f.limits; l.Rounds <= 0 || l.Time <= 0 || l.Pause <= 0 || !(l.Budget >= 0) {
		return errors.New("--rounds, --for and --every must be more than 0, and --budget cannot be less")
	}
	return err
}

// followPR opens the pull request, unless there is one, and stays with it.
func followPR(cmd *cobra.Command, flags prFlags, remote Remote) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	release, err := beginFollowing(ctx)
	if err != nil {
		return err
	}
	defer release()
	p, err := propose(cmd, flags)
	if err != nil {
		return err
	}
	if p.Plan.Prompt {
		return fmt.Errorf("--follow adds tasks to a plan, and %s is a prompt", p.Plan.Path)
	}
	pull, err := p.findOrOpen(cmd)
	if err != nil {
		return err
	}
	trust, err := pull.Repo.Trust(ctx, flags.follow.trusted)
	if err != nil {
		return &exitError{code: exitWorkLeft, err: err}
	}
	followed := &followedPlan{loader: p.loader, path: p.Plan.Path, flags: p.runFlags(), remote: remote, cmd: cmd}
	f := follow.Follower{
		Pull: pull, Trust: trust, Plan: followed, Limits: flags.follow.limits, Out: out,
		Branch: &follow.Branch{Repo: p.repo, Name: p.run.Branch, Remote: p.remote, Head: p.head},
	}
	if !flags.follow.set.Changed("budget") {
		f.Limits.Budget = cmp.Or(p.config.Limits.BudgetUSD, f.Limits.Budget)
		followed.unasked = p.config.Limits.BudgetUSD == 0
	}
	fmt.Fprintf(out, "Following %s for %s; Ctrl-C ends it.\n", pull.URL(), view.Duration(f.Limits.Time))
	err = f.Follow(ctx)
	if _, coded := errors.AsType[*exitError](err); err != nil && !coded {
		return &exitError{code: exitWorkLeft, err: err}
	}
	return err
}

// beginFollowing recovers what a killed run left, and keeps a second follower
// from answering the same comments.
func beginFollowing(ctx context.Context) (release func(), err error) {
	h, err := takeHold(ctx)
	if err != nil {
		return nil, err
	}
	h.close()
	if !journal.Exists(h.dir()) {
		return func() {}, nil // so there is nothing to propose either
	}
	lock := flock.New(h.dir().Path("follow"), flock.SetPermissions(0o600))
	switch free, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	case !free:
		return nil, errors.New("another 'ralph pr --follow' is running in this checkout; end that one first")
	default:
		return func() { _ = lock.Close() }, nil
	}
}

// findOrOpen returns the branch's pull request. One that exists is not pushed
// to yet, since it may be closed, or hold commits of others.
func (p proposal) findOrOpen(cmd *cobra.Command) (forge.Pull, error) {
	ctx := cmd.Context()
	repo, err := p.gh.Repository(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	pull, found, err := repo.FindPull(ctx, cmp.Or(p.fork, repo.Owner), p.head)
	switch {
	case err != nil:
		return pull, err
	case found:
		return pull, p.updateClosing(ctx, pull.URL())
	}
	url, err := p.open(ctx, cmd.OutOrStdout())
	if err != nil {
		return pull, err
	}
	return p.gh.PullAt(url)
}

// ownFlags say how a run ends, which a follower decides.
var ownFlags = []string{"max-iterations", "budget", "until", "detach", "final-review"}

// runFlags returns the flags that make a run work as the plan's last one did.
func (p proposal) runFlags() []string {
	given := p.run.Invocation
	named := "--" + cmp.Or(given.PlanFlag, "plan") + "=" + filepath.Join(p.root, p.Plan.Path)
	return append([]string{named}, p.repeat(given, func(name string) bool { return !slices.Contains(ownFlags, name) })...)
}

// followedPlan is a follower's way to the plan, and to 'ralph run'.
type followedPlan struct {
	loader load.Loader
	path   string
	flags  []string
	remote Remote
	cmd    *cobra.Command
	// unasked is set if the budget is only the default.
	unasked bool
}

func (p *followedPlan) Standing(ctx context.Context) (view.Standing, error) {
	now, err := p.loader.Now(ctx, p.path)
	return now.Standing, err
}

func (p *followedPlan) Add(ctx context.Context, t plan.NewTask) (string, error) {
	s, err := p.Standing(ctx)
	if err != nil {
		return "", err
	}
	added, err := s.Wording.Add(t)
	if err != nil {
		return "", err
	}
	return added.Task.ID, workspace.Folder(p.loader.Repo.Root).Write(added.Changed)
}

func (p *followedPlan) Run(ctx context.Context, job follow.Job) (float64, error) {
	before, err := p.brief(ctx, job)
	if err != nil {
		return 0, err
	}
	err = p.run(ctx, job)
	if errors.Is(err, project.ErrUnpriced) && p.unasked {
		fmt.Fprintln(p.cmd.OutOrStdout(), "An agent reports no cost, so only --rounds and --for bound this task.")
		job.Budget = 0
		err = p.run(ctx, job)
	}
	// That work is left is for the follower to see, in how the task stands.
	if exit, ok := errors.AsType[*exitError](err); err != nil && (!ok || exit.code != exitWorkLeft || exit.err != nil) {
		return 0, err
	}
	after, err := p.Standing(ctx)
	if err != nil {
		return 0, err
	}
	return dollars(after.Plan) - dollars(before.Plan), nil
}

// run is 'ralph run --task'. The follower's limits are no flags, so that they are
// not in the command that views later suggest.
func (p *followedPlan) run(ctx context.Context, job follow.Job) error {
	flags, cmd := newRunFlags().with(p.remote), &cobra.Command{Use: p.cmd.Root().Name()}
	flags.addTo(cmd)
	cmd.SetContext(ctx)
	if err := cmd.ParseFlags(append([]string{"--plain", "--task=" + job.ID}, p.flags...)); err != nil {
		return fmt.Errorf("repeat the flags of the last run: %w", err)
	}
	flags.overlays = append(flags.overlays, func(c *config.Config) {
		c.Limits.BudgetUSD, c.Limits.Until = job.Budget, job.Deadline.Format(time.RFC3339)
		// What is red in CI may be red here too, and is then the very thing to mend.
		if c.OnRed != "ignore" {
			c.OnRed = "fix"
		}
	})
	return run(cmd, flags, nil)
}

// brief gives a task the job's details as advice, unless it has them, and
// returns how things stood.
func (p *followedPlan) brief(ctx context.Context, job follow.Job) (view.Standing, error) {
	s, err := p.Standing(ctx)
	if err != nil {
		return s, err
	}
	task, _ := s.Wording.Lookup(job.ID)
	if slices.Contains(s.Plan.Task(task.Key).Guidance, journal.Guidance{Text: job.Details}) {
		return s, nil
	}
	j, err := journal.Open(s.Dir)
	if err != nil {
		return s, err
	}
	return s, errors.Join(j.Append(s.Plan.ID, task.Key, journal.Reopened{Hint: job.Details}), j.Close())
}

// dollars returns what a plan is known to have cost.
func dollars(p *journal.Plan) float64 {
	var sum float64
	for _, t := range p.Histories() {
		if t.Usage.CostUSD != nil {
			sum += *t.Usage.CostUSD
		}
	}
	return sum
}
