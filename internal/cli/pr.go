package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/command/forge"
	"ralph/internal/view"
)

type prFlags struct{ plan, base, remote string }

func prCommand() *cobra.Command {
	var flags prFlags
	cmd := &cobra.Command{
		Use:   "pr",
		Short: "Push the branch and open a draft pull request with the report",
		Long: `Push the plan's branch, and open a draft pull request through gh with the
Markdown report as its description. No other command of Ralph's pushes.`,
		Example: `  ralph pr
  ralph pr --base develop --remote fork`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return pr(cmd, flags) },
	}
	addPlanFlag(cmd, &flags.plan)
	cmd.Flags().StringVar(&flags.base, "base", "", "the `BRANCH` to merge into (default: the repository's default branch)")
	cmd.Flags().StringVar(&flags.remote, "remote", "", "the remote to push to (default: the branch's own, else origin)")
	return cmd
}

// pr pushes only once everything that can be known beforehand is in order.
func pr(cmd *cobra.Command, flags prFlags) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	s, run, err := readLastRun(cmd, flags.plan)
	if err != nil {
		return err
	}
	request, err := s.pullRequest(ctx, run.Branch)
	if err != nil {
		return err
	}
	remote, err := s.repo.PushRemote(ctx, run.Branch, flags.remote)
	if err != nil {
		return err
	}
	gh := forge.Client{Root: s.root}
	usual, err := gh.DefaultBranch(ctx)
	if err != nil {
		return err
	}
	if request.Base = cmp.Or(flags.base, usual); run.Branch == request.Base || run.Branch == usual {
		return fmt.Errorf("the work is on %s itself, which a pull request cannot come from; push it yourself, or name a branch in the plan next time", run.Branch)
	}

	if err := s.repo.Push(ctx, remote, run.Branch); err != nil {
		return &exitError{code: exitWorkLeft, err: err}
	}
	fmt.Fprintf(out, "Pushed %s to %s.\n", view.Line(run.Branch), view.Line(remote))
	url, existed, err := gh.Draft(ctx, request)
	if err != nil {
		return &exitError{code: exitWorkLeft, err: err}
	}
	said := "Opened a draft pull request:"
	if existed {
		said = "Its pull request was open already, and keeps its description:"
	}
	_, err = fmt.Fprintln(out, said, view.Line(url))
	return err
}

// maxPRTitle leaves room within GitHub's limit of 256 characters.
const maxPRTitle = 120

// pullRequest describes the work on branch, if it is fit to be proposed.
func (s standing) pullRequest(ctx context.Context, branch string) (forge.Request, error) {
	r := s.report()
	switch {
	case s.Held:
		return forge.Request{}, errors.New("a run is live, so the branch may hold unverified work; wait for it, or end it with 'ralph stop'")
	case s.State.Checkout.Taken:
		return forge.Request{}, fmt.Errorf("the last run was killed, so the branch may hold unverified work; put that right with: %s", s.Commands.Run())
	case len(r.Landed) == 0:
		return forge.Request{}, fmt.Errorf("no task of %s has landed yet; 'ralph status' says what is next", r.Plan)
	case s.Run().NoCommit:
		return forge.Request{}, errors.New("the last run had --no-commit, so its tasks are in no commit of Ralph's; commit them, and open the pull request yourself")
	}
	var body strings.Builder
	if err := r.Markdown(&body); err != nil {
		return forge.Request{}, err
	}
	request := forge.Request{Title: view.Clip(cmp.Or(view.Line(s.Plan.Name), branch), maxPRTitle), Body: body.String()}
	current, err := s.repo.Branch(ctx)
	if current != branch {
		request.Head = branch
	}
	return request, err
}
