package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/command/forge"
	"ralph/internal/command/tracker"
	"ralph/internal/command/tracker/github"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/view"
)

type prFlags struct {
	plan, base, head, remote, repo string
	following                      bool
	follow                         *followFlags
}

func prCommand(remote Remote) *cobra.Command {
	flags := prFlags{follow: newFollowFlags()}
	cmd := &cobra.Command{
		Use:   "pr",
		Short: "Push the branch and open a draft pull request with the report",
		Long: `Push the plan's branch, and open a draft pull request through gh with the
Markdown report as its description. No other command of Ralph's pushes.

With --follow, stay with the pull request: red CI, or a comment by someone with
write access, becomes a task, which is verified, landed and pushed, and the
comment gets a reply. It never forces a push, and never merges the pull request.`,
		Example: `  ralph pr
  ralph pr --base develop --remote fork
  ralph pr --follow --for 8h --budget 5`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flags.follow.validate(flags.following); err != nil {
				return err
			}
			if flags.following {
				return followPR(cmd, flags, remote)
			}
			p, err := propose(cmd, flags)
			if err != nil {
				return err
			}
			_, err = p.open(cmd.Context(), cmd.OutOrStdout())
			return err
		},
	}
	addPlanFlag(cmd, &flags.plan)
	set := cmd.Flags()
	set.StringVar(&flags.base, "base", "", "the `BRANCH` to merge into (default: the repository's default branch)")
	set.StringVar(&flags.head, "head", "",
		"the `BRANCH` to push to (default: the run's, or a new one if that is the base)")
	set.StringVar(&flags.remote, "remote", "", "the remote to push to (default: the branch's own, else origin)")
	addRepoFlag(cmd, &flags.repo)
	set.BoolVar(&flags.following, "follow", false,
		"stay with the pull request, and work on its red CI and its comments")
	set.AddFlagSet(flags.follow.set)
	return cmd
}

func addRepoFlag(cmd *cobra.Command, repo *string) {
	cmd.Flags().StringVar(repo, "repo", "",
		"the repository on GitHub, as `OWNER/NAME` (default: the one that gh chooses)")
}

func addTrustFlag(set *pflag.FlagSet, logins *[]string) {
	set.StringSliceVar(logins, "trust", nil, "take text from this `LOGIN` too, whatever its access")
}

// proposal is a pull request, of which nothing has been pushed or opened yet.
type proposal struct {
	standing
	gh  forge.Client
	run *journal.Run
	// The run's branch goes to head on remote. Fork is the account that holds it,
	// if that is not the one whose repository gets the pull request.
	remote, head, fork string
	request            forge.Request
	// imported is set if the plan came from GitHub's issues.
	imported bool
}

// propose settles everything that can be known before a push.
func propose(cmd *cobra.Command, flags prFlags) (p proposal, err error) {
	ctx := cmd.Context()
	if p.standing, p.run, err = readLastRun(cmd, flags.plan); err != nil {
		return p, err
	}
	p.gh = forge.Client{Root: p.root, Repo: flags.repo}
	if p.request, err = p.pullRequest(p.run.Branch); err != nil {
		return p, err
	}
	if err := p.chooseBranches(ctx, flags); err != nil {
		return p, err
	}
	if err := p.chooseRepository(ctx); err != nil {
		return p, err
	}
	current, err := p.repo.Branch(ctx)
	if p.fork != "" {
		p.request.Head = p.fork + ":" + p.head
	} else if p.head != current || p.head != p.run.Branch {
		p.request.Head = p.head
	}
	return p, err
}

// chooseBranches settles where the work is pushed, and what it is to merge into.
func (p *proposal) chooseBranches(ctx context.Context, flags prFlags) (err error) {
	if p.remote, err = p.repo.PushRemote(ctx, p.run.Branch, flags.remote); err != nil {
		return err
	}
	usual, err := p.gh.DefaultBranch(ctx)
	if err != nil {
		return err
	}
	p.request.Base, p.head = cmp.Or(flags.base, usual), cmp.Or(flags.head, p.run.Branch)
	isBase := func(branch string) bool { return branch == usual || branch == p.request.Base }
	if flags.head != "" && (isBase(flags.head) || !p.repo.ValidBranch(ctx, flags.head)) {
		return fmt.Errorf("--head: a pull request cannot come from %q; name a new branch", flags.head)
	}
	if !isBase(p.run.Branch) {
		return nil
	}
	// The name must be the same at every call, and differ from that of another plan.
	p.head = cmp.Or(flags.head, tracker.BranchFor(p.Plan.Name)+"-"+view.Commit(p.Runs[0].Tip))
	// The base's own remote may be the project that was forked.
	preferred, err := p.repo.PushDefault(ctx)
	if err != nil {
		return err
	}
	p.remote, err = p.repo.PushRemote(ctx, p.head, cmp.Or(flags.remote, preferred))
	return err
}

// chooseRepository settles what depends on the repository that gets the pull
// request: whether the remote is a fork, and how its issues are named there.
func (p *proposal) chooseRepository(ctx context.Context) error {
	url, err := p.repo.PushURL(ctx, p.remote)
	if err != nil {
		return err
	}
	from, tasks := tracker.Origin(p.Wording)
	issuesIn, err := p.gh.At(from)
	p.imported = err == nil
	owner := forge.OwnerOf(url)
	if owner == "" && !p.imported {
		return nil
	}
	target, err := p.gh.Repository(ctx)
	if err != nil {
		return err
	}
	if !strings.EqualFold(owner, target.Owner) {
		p.fork = owner
	}
	if p.imported {
		// A mark that someone set by hand closes nothing.
		unlanded := func(t plan.Task) bool { return t.Status != plan.Done || p.Plan.Task(t.Key).Landing == nil }
		p.request.Closes = github.Closing(slices.DeleteFunc(tasks, unlanded), issuesIn, target)
	}
	return nil
}

// open pushes the work, and returns the address of its pull request.
func (p proposal) open(ctx context.Context, out io.Writer) (string, error) {
	if err := p.repo.PushAs(ctx, p.remote, p.run.Branch, p.head); err != nil {
		return "", &exitError{code: exitWorkLeft, err: err}
	}
	where := p.remote
	if p.head != p.run.Branch {
		where += " as " + p.head
	}
	fmt.Fprintf(out, "Pushed %s to %s.\n", view.Line(p.run.Branch), view.Line(where))
	url, existed, err := p.gh.Draft(ctx, p.request)
	said := "Opened a draft pull request:"
	if existed {
		said, err = "Its pull request was open already, and keeps its description:", p.updateClosing(ctx, url)
	}
	if err != nil {
		return "", &exitError{code: exitWorkLeft, err: err}
	}
	fmt.Fprintln(out, said, view.Line(url))
	if n := len(p.request.Closes); n > 0 {
		fmt.Fprintf(out, "Merging it closes %s.\n", view.Count(n, "issue"))
	}
	return url, nil
}

// updateClosing has a pull request that is open close what has landed by now.
func (p proposal) updateClosing(ctx context.Context, url string) error {
	if !p.imported {
		return nil
	}
	pull, err := p.gh.PullAt(url)
	if err != nil {
		return err
	}
	return pull.SetClosing(ctx, p.request.Closes)
}

// maxPRTitle leaves room within GitHub's limit of 256 characters.
const maxPRTitle = 120

// pullRequest describes the work on branch, if it is fit to be proposed.
func (s standing) pullRequest(branch string) (forge.Request, error) {
	r := s.report()
	switch {
	case s.Held:
		return forge.Request{}, errors.New("a run is live, so the branch may hold unverified work; " +
			"wait for it, or end it with 'ralph stop'")
	case s.State.Checkout.Taken:
		return forge.Request{}, fmt.Errorf("the last run was killed, so the branch may hold unverified work; "+
			"put that right with: %s", s.Commands.Run())
	case len(r.Landed) == 0:
		return forge.Request{}, fmt.Errorf("no task of %s has landed yet; '%s' says what is next",
			r.Plan, s.Commands.Plan("status"))
	case s.Run().NoCommit:
		return forge.Request{}, errors.New("the last run had --no-commit, so its tasks are in no commit of Ralph's; " +
			"commit them, and open the pull request yourself")
	}
	var body strings.Builder
	if err := r.Markdown(&body); err != nil {
		return forge.Request{}, err
	}
	return forge.Request{Title: view.Clip(cmp.Or(view.Line(s.Plan.Name), branch), maxPRTitle), Body: body.String()}, nil
}
