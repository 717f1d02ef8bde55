package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/command/forge"
	"ralph/internal/command/tracker"
	"ralph/internal/command/tracker/beads"
	"ralph/internal/command/tracker/github"
	"ralph/internal/config"
	"ralph/internal/file/atomicfile"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import github|beads",
		Short: "Write a plan from a tracker's issues",
		Long: `Write a tracker's issues to an ordinary JSON plan. Importing again adds new
issues and updates open tasks; done marks, your edits and your own tasks stay.`,
		Example: `  ralph import github --label ready
  ralph import beads`,
		Args: cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name the tracker: 'ralph import github' or 'ralph import beads'")
		},
	}
	cmd.AddCommand(importGitHubCommand(), importBeadsCommand())
	return cmd
}

func importGitHubCommand() *cobra.Command {
	var file, repo string
	var selection github.Selection
	cmd := &cobra.Command{
		Use:   "github [NUMBER...]",
		Short: "Write a plan from GitHub issues, through gh",
		Long: `Write a plan from GitHub issues, with criteria from their boxes and dependencies
from their links. Only issues by people with write access are taken; the others
are listed as left out. With no issue named, the plan's own are brought up to date.`,
		Example: `  ralph import github --label ready
  ralph import github --milestone v2 --plan plans/v2.json
  ralph import github 12 15`,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, arg := range args {
				n, ok := github.Number(arg)
				if !ok {
					return fmt.Errorf("%q is not the number of an issue; a label is given with --label", arg)
				}
				selection.Numbers = append(selection.Numbers, n)
			}
			return importPlan(cmd, file, func(ctx context.Context, root string, old *plan.Plan) (tracker.Batch, error) {
				return readGitHub(ctx, forge.Client{Root: root, Repo: repo}, selection, old)
			})
		},
	}
	addImportFlags(cmd, &file, &selection.Labels)
	cmd.Flags().StringVar(&selection.Milestone, "milestone", "",
		"take open issues in the milestone with this `TITLE` or number")
	addRepoFlag(cmd, &repo)
	addTrustFlag(cmd.Flags(), &selection.Trusted)
	return cmd
}

func readGitHub(ctx context.Context, gh forge.Client, s github.Selection, old *plan.Plan) (tracker.Batch, error) {
	from, planned := tracker.Origin(old)
	if s.Empty() && len(planned) == 0 {
		return tracker.Batch{}, errors.New("name the issues: by number, with --label, or with --milestone")
	}
	repo, err := gh.At(from)
	if err != nil || gh.Repo != "" {
		repo, err = gh.Repository(ctx)
	}
	if err != nil {
		return tracker.Batch{}, err
	}
	return github.Read(ctx, repo, s, planned)
}

func importBeadsCommand() *cobra.Command {
	var file string
	var labels []string
	cmd := &cobra.Command{
		Use:   "beads [ID...]",
		Short: "Write a plan from Beads issues, through bd",
		Long: `Write a plan from the open issues in Beads, or from those named, with their
priorities and blockers. A run closes each issue there when its task lands.`,
		Example: `  ralph import beads
  ralph import beads --label backend`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			return importPlan(cmd, file, func(ctx context.Context, root string, old *plan.Plan) (tracker.Batch, error) {
				_, planned := tracker.Origin(old)
				return beads.Client{Root: root}.Read(ctx, beads.Selection{IDs: ids, Labels: labels}, planned)
			})
		},
	}
	addImportFlags(cmd, &file, &labels)
	return cmd
}

func addImportFlags(cmd *cobra.Command, file *string, labels *[]string) {
	cmd.Flags().StringVar(file, "plan", "", "the JSON `FILE` to write (default: the configured plan, else prd.json)")
	cmd.Flags().StringSliceVar(labels, "label", nil,
		"take open issues that have this `LABEL`; repeat it to require more")
}

// issueReader reads a tracker for a plan, which is nil if there is none yet.
type issueReader func(ctx context.Context, root string, old *plan.Plan) (tracker.Batch, error)

// importPlan writes the plan only once the tracker has been read to the end.
func importPlan(cmd *cobra.Command, file string, read issueReader) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	p, err := findRepository(ctx)
	if err != nil {
		return err
	}
	c, err := config.Load(p.root)
	if err != nil {
		return err
	}
	file = cmp.Or(p.relative(file), c.Plan, "prd.json")
	old, err := p.importedPlan(file)
	if err != nil {
		return err
	}
	batch, err := read(ctx, p.root, old)
	if err != nil {
		return fmt.Errorf("%w\nNothing was written", err)
	}
	for _, n := range batch.LeftOut {
		fmt.Fprintln(out, view.Line("Left out "+n.ID+": "+n.Text+"."))
	}
	if old == nil && len(batch.Issues) == 0 {
		return &exitError{code: exitWorkLeft, err: errors.New("there is no open issue to take, so no plan was written")}
	}
	// Read again, since a run may have marked a task while the tracker answered.
	if old, err = p.importedPlan(file); err != nil {
		return err
	}
	if old != nil {
		file = old.Path // a link is followed
	}
	result, err := tracker.Merge(file, old, batch)
	if err != nil {
		return err
	}
	if err := p.hasMarksOf(ctx, result.Plan); err != nil {
		return err
	}
	if result.Plan != old {
		if err := atomicfile.Write(filepath.Join(p.root, file), result.Plan.Files[file], 0o644); err != nil {
			return err
		}
	}
	printImport(out, result, p.ask(cmd, &c).Commands(result.Plan))
	return nil
}

// importedPlan returns the plan that an import is to update, or nil if there is
// no such file.
func (p site) importedPlan(file string) (*plan.Plan, error) {
	if !strings.EqualFold(path.Ext(file), ".json") {
		return nil, fmt.Errorf("an imported plan is JSON, and %s is not; name a .json file with --plan", file)
	}
	if _, err := os.Lstat(filepath.Join(p.root, file)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	old, err := p.openPlan(file, "")
	if err != nil {
		return nil, err
	}
	if from, _ := tracker.Origin(old); from == "" {
		return nil, fmt.Errorf("%s holds another plan; name a new file with --plan", file)
	}
	return old, nil
}

// hasMarksOf refuses a checkout that lacks commits of the plan's branch, since
// its copy of the plan is then out of date.
func (p site) hasMarksOf(ctx context.Context, imported *plan.Plan) error {
	if imported.Branch == "" {
		return nil
	}
	tip, err := p.repo.Resolve(ctx, git.BranchRef(imported.Branch))
	if err != nil || tip == "" {
		return err
	}
	if merged, err := p.repo.Contains(ctx, "HEAD", tip); err != nil || merged {
		return err
	}
	return fmt.Errorf("%s is further on in the branch %s; run 'git switch %[2]s' first, "+
		"or delete that branch if it is merged", imported.Path, imported.Branch)
}

func printImport(out io.Writer, r tracker.Result, c suggest.Commands) {
	for _, n := range r.Notes {
		fmt.Fprintln(out, view.Line(n.ID+" "+n.Text+"."))
	}
	for _, problem := range r.Plan.Validate() {
		if problem.Severity == plan.Error {
			fmt.Fprintln(out, problem)
		}
	}
	fmt.Fprintf(out, "%s has %s: %d added, %d updated.\n",
		view.Line(r.Plan.Path), view.Count(len(r.Plan.Tasks), "task"), r.Added, r.Updated)
	if r.Plan.Unfinished() {
		fmt.Fprintln(out, "Read it, then run:", c.Run())
	}
}
