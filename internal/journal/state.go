package journal

import (
	"slices"

	"ralph/internal/agent"
)

// State is what a checkout's events fold to. Its zero value has no history.
type State struct {
	// Plans and Runs are oldest first.
	Plans []*Plan
	Runs  []*Run
	// Steps is the ID of the newest step.
	Steps    int
	Checkout Checkout
	// Windows holds the subscription window that each agent last reported.
	Windows map[string]agent.Window
}

// Plan returns the instance with the given ID; an unknown one has no tasks.
func (s *State) Plan(id string) *Plan {
	if i := slices.IndexFunc(s.Plans, func(p *Plan) bool { return p.ID == id }); i >= 0 {
		return s.Plans[i]
	}
	return &Plan{ID: id}
}

// LastRun returns the newest run, or nil.
func (s *State) LastRun() *Run {
	if len(s.Runs) == 0 {
		return nil
	}
	return s.Runs[len(s.Runs)-1]
}

// LastAtWorkOn is LastRunOf, but prefers a run that got as far as a task.
func (s *State) LastAtWorkOn(plan string) *Run {
	for _, run := range slices.Backward(s.Runs) {
		if run.Plan == plan && run.Iterations > 0 {
			return run
		}
	}
	return s.LastRunOf(plan)
}

// LastRunOf returns the newest run of a plan instance, or nil.
func (s *State) LastRunOf(plan string) *Run {
	for _, r := range slices.Backward(s.Runs) {
		if r.Plan == plan {
			return r
		}
	}
	return nil
}

// Apply folds one more event into the state.
func (s *State) Apply(e Event) {
	if e.Resumes {
		s.eachOpenStep(func(open *Step) { open.Cut = true })
	}
	if e.Task != "" {
		s.overtake(e.Plan)
	}
	e.Data.apply(s, e)
}

// overtake records that a task has changed, which may outdate what the plan's
// last run said at its end.
func (s *State) overtake(plan string) {
	if r := s.LastRunOf(plan); r != nil && !r.Ended.IsZero() {
		r.Overtaken = true
	}
}

// eachOpenStep calls fn for every step that has begun and not ended.
func (s *State) eachOpenStep(fn func(*Step)) {
	for _, p := range s.Plans {
		for _, t := range p.byKey {
			for _, running := range t.Running {
				if running.Ended.IsZero() {
					fn(running)
				}
			}
		}
	}
}

// plan returns the instance with the given ID, adding it if it is new.
func (s *State) plan(id string) *Plan {
	p := s.Plan(id)
	if p.byKey == nil {
		p.byKey = map[string]*Task{}
		s.Plans = append(s.Plans, p)
	}
	return p
}

// task returns the task that e concerns, adding it if it is new.
func (s *State) task(e Event) *Task {
	p := s.plan(e.Plan)
	t := p.Task(e.Task)
	p.byKey[e.Task] = t
	return t
}

// run returns the newest run, or a throwaway for events that precede any.
func (s *State) run() *Run {
	if r := s.LastRun(); r != nil {
		return r
	}
	return &Run{}
}

// idle records that no task is being worked on.
func (s *State) idle() {
	for _, p := range s.Plans {
		for _, t := range p.byKey {
			t.Active, t.Awaits = false, nil
		}
	}
}
