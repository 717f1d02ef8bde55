package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/spf13/cobra"

	"ralph/internal/control"
	"ralph/internal/engine"
	"ralph/internal/engine/recovery"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// session is a command's hold on a checkout, and the choices that its flags and
// files come to.
type session struct {
	site
	project.Choices
	// Journal is nil until the session has taken it.
	Journal *journal.Journal
	// remote is nil unless the steps are to run elsewhere.
	remote Remote
}

// newSession returns a session that has read nothing and holds no journal.
func newSession(p site) *session {
	return &session{site: p, Choices: project.Choices{Repo: p.repo}}
}

// openSession takes the checkout's journal, if it has one, and recovers what a
// killed run left. Where Ralph has never run, nothing is created until begin.
func openSession(ctx context.Context) (*session, error) {
	p, err := findRepository(ctx)
	if err != nil {
		return nil, err
	}
	s := newSession(p)
	if journal.Exists(p.dir()) {
		err = s.begin(ctx)
	}
	return s, err
}

// begin takes the journal, unless the session has it.
func (s *session) begin(ctx context.Context) (err error) {
	if s.Journal != nil {
		return nil
	}
	if s.Journal, err = journal.Open(s.dir()); err != nil {
		return err
	}
	if err := recovery.Recover(ctx, s.repo, s.Journal); err != nil {
		return errors.Join(err, s.Journal.Close())
	}
	return nil
}

func (s *session) close() {
	if s.Journal != nil {
		_ = s.Journal.Close() // every event is on disk already
	}
	if s.repo != nil && s.repo.Hold != nil {
		_ = s.repo.Hold.Close() // else the next session waits until this process ends
		s.repo.Hold = nil
	}
}

// load reads the configuration and the plan that flags ask for, and chooses the flow.
func (s *session) load(flags *runFlags, args []string) (err error) {
	if s.Request, err = flags.request(s.site, args); err != nil {
		return err
	}
	if s.Plan, err = s.openPlan(s.PlanPath, s.DonePath); err != nil {
		return err
	}
	if err := runnable(s.Plan); err != nil {
		return err
	}
	if flags.task != "" {
		task, ok := s.Plan.Lookup(flags.task)
		if !ok {
			return fmt.Errorf("%s has no task %q; 'ralph status' lists the ids", s.Plan.Path, flags.task)
		}
		s.Only = task.Key
	}
	s.AgentGiven, s.NoBrowser = flags.core.Changed("agent"), flags.noBrowser
	s.Branch = flags.branch
	if flags.remote != nil && flags.remote.Wanted() {
		s.remote = flags.remote
	}
	f, err := flags.flows.choose(s.Config.Flow, s.Plan)
	if err != nil {
		return err
	}
	if err := s.use(f); err != nil {
		return err
	}
	return s.recall()
}

// recall lets the flow apply the choices that its own files hold.
func (s *session) recall() error {
	files, err := workspace.Folder(s.root).Read(s.Flow.Paths(s.Plan).Reads)
	if err != nil {
		return err
	}
	s.Installed = installedAgents(s.Config, s.root)
	return s.Flow.Recall(&s.Request, s.Plan, files)
}

// use settles the flow, and fills in its defaults.
func (s *session) use(f flow.Flow) error {
	c, profile := s.Config, f.Profile()
	c.Attempts = cmp.Or(c.Attempts, profile.Attempts)
	if c.MaxIterations == nil {
		c.MaxIterations = &profile.MaxIterations
	}
	if !c.Limits.StepSet {
		c.Limits.Step = cmp.Or(profile.StepLimit, c.Limits.Step)
	}
	overrides, err := s.prompts()
	if err != nil {
		return err
	}
	s.Flow, err = flow.NewDriver(f, overrides)
	return err
}

// prompts returns the user's templates.
func (s *session) prompts() (plan.Files, error) {
	return workspace.Folder(s.root).Read([]string{path.Join(plan.Literal(s.Config.Prompts), "*.{md,MD}")})
}

// engine returns the options of a run of the session's choices.
func (s *session) engine(cmd *cobra.Command, brake *control.Brake) (engine.Options, error) {
	p, err := project.Resolve(cmd.Context(), s.Choices)
	o := engine.Options{Project: p, Journal: s.Journal, Brake: brake}
	o.Other = func(_ context.Context, plan string) (*project.Project, error) {
		other, _, err := s.site.orderedAbout(cmd, workspace.Folder(s.root).Path(plan))
		return other, err
	}
	if s.remote != nil {
		o.Remote = s.remote
	}
	return o, err
}
