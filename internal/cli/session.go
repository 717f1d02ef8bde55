package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"ralph/internal/control"
	"ralph/internal/engine"
	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// session is a hold, with the choices that a command's flags and files come to.
type session struct {
	*hold
	project.Choices
	// remote is nil unless the steps are to run elsewhere.
	remote Remote
}

// choose returns the choices for the plan that flags ask for. Args may hold the iteration cap.
func (p site) choose(flags *runFlags, args []string) (project.Choices, error) {
	ask, err := flags.ask(p, args)
	if err != nil {
		return project.Choices{}, err
	}
	chosen, err := p.openPlan(ask.PlanPath, ask.DonePath)
	if err != nil {
		return project.Choices{}, err
	}
	return ask.Choose(chosen, flags.flows)
}

// load returns the session for the plan that flags ask for.
func (h *hold) load(flags *runFlags, args []string) (*session, error) {
	choices, err := h.choose(flags, args)
	if err != nil {
		return nil, err
	}
	s := &session{hold: h, Choices: choices}
	if choices.Remote {
		s.remote = flags.remote
	}
	return s, nil
}

// loadAgain is load with more flags, which earlier returns given what the others come to.
func (h *hold) loadAgain(flags *runFlags, earlier func(*session, *journal.State) []string) (*session, error) {
	s, err := h.load(flags, nil)
	if err != nil {
		return nil, err
	}
	var more []string
	h.view(func(state *journal.State) { more = earlier(s, state) })
	if len(more) == 0 {
		return s, nil
	}
	if err := flags.cmd.Flags().Parse(more); err != nil {
		return nil, fmt.Errorf("repeat the flags of an earlier call: %w", err)
	}
	return h.load(flags, nil)
}

// history returns the plan's part of a journal's state.
func (s *session) history(state *journal.State) *journal.Plan {
	return state.Plan(state.Instance(journal.Listing(s.Plan, s.Flow.Profile().Name)))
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
