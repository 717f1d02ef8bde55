package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"ralph/internal/control"
	"ralph/internal/engine"
	"ralph/internal/engine/recovery"
	"ralph/internal/journal"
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
	return &session{site: p}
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

// load makes the session's choices those of the plan that flags ask for.
func (s *session) load(flags *runFlags, args []string) error {
	ask, err := flags.ask(s.site, args)
	if err != nil {
		return err
	}
	p, err := s.openPlan(ask.PlanPath, ask.DonePath)
	if err != nil {
		return err
	}
	if ask.Remote {
		s.remote = flags.remote
	}
	s.Choices, err = ask.Choose(p, flags.flows)
	return err
}

// staff settles the agents.
func (s *session) staff() (err error) {
	s.Choices, err = s.Staffed()
	return err
}

// engine returns the options of a run of the session's choices.
func (s *session) engine(cmd *cobra.Command, brake *control.Brake) (engine.Options, error) {
	p, err := project.Resolve(cmd.Context(), s.Choices)
	o := engine.Options{Project: p, Journal: s.Journal, Brake: brake}
	o.Other = func(_ context.Context, plan string) (*project.Project, error) {
		other, _, err := s.orderedAbout(cmd, workspace.Folder(s.root).Path(plan))
		return other, err
	}
	if s.remote != nil {
		o.Remote = s.remote
	}
	return o, err
}
