package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/engine"
	"ralph/internal/engine/rebase"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

func rebaseCommand() *cobra.Command {
	flags := newRunFlags()
	var pushed bool
	cmd := &cobra.Command{
		Use:   "rebase [BASE]",
		Short: "Move the branch onto a newer base, with the checks on every commit",
		Long: `Move the plan's branch onto BASE, by default the repository's default branch as
you last fetched it. Each commit stays one commit, with its author and message,
and has to pass the checks in its new place. An agent resolves what does not fit.

The branch moves only once all commits have passed, and its old tip is kept on a
ref. If the command is stopped, the same command goes on from there.

Exit codes: 0 moved, 1 not moved, 2 could not start, 130 interrupted.`,
		Example: `  ralph rebase
  git fetch && ralph rebase origin/develop --pushed`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return rebaseBranch(cmd, flags, strings.Join(args, ""), pushed)
		},
	}
	cmd.Flags().BoolVar(&pushed, "pushed", false, "rebase a branch that has been pushed")
	flags.addSome(cmd, stepFlags...)
	return cmd
}

func rebaseBranch(cmd *cobra.Command, flags *runFlags, base string, pushed bool) error {
	h, err := takeHold(cmd.Context())
	if err != nil {
		return err
	}
	defer h.close()
	s, err := h.loadToFinish(flags)
	if err != nil {
		return err
	}
	p, err := project.Resolve(cmd.Context(), s.Choices)
	if err != nil {
		return err
	}
	request, err := rebase.Ask(cmd.Context(), p, base)
	out := cmd.OutOrStdout()
	if flags.output.ownEnding = true; flags.output.json {
		out = cmd.ErrOrStderr()
	}
	switch {
	case err != nil:
		return err
	case request.Needless:
		_, err := fmt.Fprintf(out, "%s has all of %s, so nothing was changed.\n",
			view.Line(request.Branch), view.Line(request.Base))
		return err
	case request.Pushed != "" && !pushed:
		return fmt.Errorf("%s has been pushed to %s, and a rebase replaces commits that others may have; "+
			"add --pushed to do it all the same", request.Branch, request.Pushed)
	}
	var ended journal.RunEnded
	err = s.finish(cmd, flags.output, func(ctx context.Context, o engine.Options) (_ journal.RunEnded, err error) {
		ended, err = engine.Rebase(ctx, o, request)
		return ended, err
	})
	if exit, stopped := errors.AsType[*exitError](err); stopped && ended.Message != "" {
		if exit.err = errors.New(ended.Message); exit.code == exitCannotStart {
			exit.code = exitWorkLeft
		}
	}
	if err != nil {
		return err
	}
	return sayRebased(out, request)
}

func sayRebased(w io.Writer, r rebase.Request) error {
	text := fmt.Sprintf("\n%s is on top of %s now. Its old tip is kept on %s.\n",
		r.Branch, r.Base, rebase.SavedRef(r.Branch, r.Tip))
	if remote, _, ok := strings.Cut(r.Pushed, "/"); ok {
		text += fmt.Sprintf("To replace what you pushed:\n  git push --force-with-lease %s %s\n",
			suggest.Word(remote), suggest.Word(r.Branch))
	}
	_, err := io.WriteString(w, view.Clean(text))
	return err
}
