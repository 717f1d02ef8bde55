package turn

import (
	"slices"
	"sync"

	"ralph/internal/check"
	"ralph/internal/flow"
	"ralph/internal/project"
	"ralph/internal/step"
)

// Settings are a run's flow.Settings, which change as checks are found or mended. They
// are safe for concurrent use.
type Settings struct {
	mu  sync.Mutex
	now flow.Settings
}

// NewSettings returns the settings that a project's run starts with.
func NewSettings(p *project.Project) *Settings {
	c := p.Config
	return &Settings{now: flow.Settings{
		Root: p.Repo.Root, Attempts: c.Attempts, CommitSubject: c.CommitSubject,
		Agent: c.Agent, AgentGiven: p.AgentGiven, Installed: p.Installed,
		Review: c.Review, Reviewer: c.Reviewer, ReviewAsked: c.ReviewAsked(),
		NoBrowser: p.NoBrowser, ServesApp: c.Browser.URL != "",
		Checks: p.Checks, Detect: len(p.Checks) == 0 && c.Checks == nil, Lenient: p.Flow.Profile().Lenient,
	}}
}

// Now returns the settings as they are.
func (s *Settings) Now() flow.Settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

// MustFix has the next task that lands turn some red checks green.
func (s *Settings) MustFix(red []step.Checked) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now.MustFix = red
}

// Excuse lets checks stay as red as they are, until they are first seen green.
func (s *Settings) Excuse(names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now.Excused = names
}

// Learn takes in the checks that ran on landed work: one that was found is fixed from
// now on, and one that was red and has passed no longer has an excuse.
func (s *Settings) Learn(checks []step.Checked) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now.MustFix = nil
	for _, c := range checks {
		if c.Passed {
			s.now.Excused = slices.DeleteFunc(slices.Clone(s.now.Excused), func(name string) bool { return name == c.Name })
		}
		if c.Detected && !check.Includes(s.now.Checks, c.Run) {
			s.now.Checks, s.now.Detect = append(slices.Clip(s.now.Checks), c.Check()), false
		}
	}
}
