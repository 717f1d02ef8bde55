package web

import (
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/agent"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/view"
)

// detail is everything about one task.
type detail struct {
	ref
	Task *journal.Task
	// Asks is the task's wording, as far as it is known.
	Asks    plan.Task
	Call    *call
	Buttons []button
	Worked  time.Duration
	Spend   view.Spend
	Needs   []ref
	// Work is what landed, or else the attempt as it stands.
	Work     step.Work
	Rounds   []roundView
	Tried    int
	Landings []landingView
	// Rewritten is set if the user has changed the landed commit, and so perhaps the Work.
	Rewritten bool
	// UndoneBy names the commit that took the task back.
	UndoneBy string
	// Changes are what the user has asked to have changed.
	Changes []string
}

type landingView struct {
	journal.Landed
	// Short names the commit that now holds it.
	Short string
	Proof view.Proof
}

type roundView struct {
	Attempt   int
	Rejection *journal.Rejected
	// Latest marks the round that is shown open.
	Latest bool
	Steps  []stepView
	Shots  []shot
}

type stepView struct {
	*journal.Step
	Class, Outcome, Tone string
	Took                 time.Duration
	// Feed is nil unless the step is under way.
	Feed *feed
	// Said is the agent's final message and the files it was asked to write.
	Said string
	// Revised is set when the step changed the work, which a later one changed again.
	Revised bool
	// Files are those of the step's files that are still there.
	Files []string
}

// shot is a screenshot, by its place in a step's evidence.
type shot struct {
	Step, Index int
	Name        string
}

// detail returns nil if no task is picked, or if the plan has none with the key.
func (s *scene) detail(key string, picked bool) *detail {
	t := s.Plan.Task(key)
	asks, listed := s.outline.Task(key)
	if !picked || !listed && len(t.Rounds) == 0 {
		return nil
	}
	m := &detail{ref: refTo(t), Task: t, Asks: asks, Call: s.call(t), Spend: view.TaskSpend(t), Work: t.Work}
	m.Tried, m.Buttons = view.Tried(t), s.buttons(t)
	for _, l := range t.Landings() {
		m.Landings = append(m.Landings, landingView{l.Landed, s.ShortCommit(l), s.Proof(t, l)})
	}
	if t.Landing != nil {
		m.Work, m.Rewritten = t.Landing.Code(), s.Commit(*t.Landing) != t.Landing.Commit
	}
	if t.Undone != nil {
		m.UndoneBy = s.ShortCommit(t.Undone.AsLanding())
	}
	m.Changes = slices.Concat(t.Revisions, t.Revising)
	for _, need := range s.outline.Needs(key, s.independent()) {
		m.Needs = append(m.Needs, refTo(s.Plan.Task(need)))
	}
	revised := map[int]bool{}
	for _, st := range t.Steps() {
		revised[st.Before.Revision] = st.Before.Revision != m.Work.Revision
		m.Worked += s.end(st).Sub(st.Started)
	}
	for _, a := range view.Attempts(t) {
		for _, r := range a.Rounds {
			m.Rounds = append(m.Rounds, s.roundView(a.Number, r, revised))
		}
	}
	if n := len(m.Rounds); n > 0 {
		m.Rounds[n-1].Latest = true
		if key == "" { // the opening checks are nobody's attempt
			m.Rounds[n-1].Attempt = 0
		}
	}
	return m
}

func (s *scene) roundView(attempt int, r *journal.Round, revised map[int]bool) roundView {
	v := roundView{Attempt: attempt, Rejection: r.Rejection}
	var seen []string
	for _, st := range r.Steps {
		sv := s.stepView(st)
		sv.Said, sv.Revised, sv.Files = flow.ReviewText(st), revised[st.ID], keptFiles(s.Dir, st.ID)
		v.Steps = append(v.Steps, sv)
		for i, path := range st.Result.Evidence {
			if slices.Contains(seen, path) {
				continue
			}
			seen = append(seen, path)
			if f, _, err := view.OpenImage(s.Dir, path); err == nil {
				_ = f.Close()
				v.Shots = append(v.Shots, shot{st.ID, i, filepath.Base(path)})
			}
		}
	}
	return v
}

func (s *scene) stepView(st *journal.Step) stepView {
	v := stepView{Step: st, Class: stepClass(st.Step), Took: s.end(st).Sub(st.Started), Feed: s.feeds[st.ID]}
	v.Outcome, v.Tone = s.outcome(st)
	return v
}

// outcome says in a word or two how a step went, and whether that is good, bad,
// neither, or still open.
func (s *scene) outcome(st *journal.Step) (text, tone string) {
	switch r := st.Result; {
	case s.underWay(st):
		return "running", "open"
	case r.Outcome == "":
		return "killed", "void"
	case r.Question != "":
		return "asked", "void"
	case !r.Settled():
		return words(r.Outcome), "void"
	case r.Outcome != agent.Finished:
		return words(r.Outcome), "bad"
	case len(r.Red()) > 0:
		return "failed", "bad"
	case st.Step.Kind == step.Check && len(r.Checks) == 0:
		return "no checks", "plain"
	case st.Step.Kind == step.Check:
		return "passed", "good"
	case r.Verdict == step.Approved:
		return "approved", "good"
	case r.Verdict == step.NeedsChanges:
		return "needs changes", "bad"
	case r.Claimed:
		return "claimed done", "plain"
	default:
		return "finished", "plain"
	}
}
