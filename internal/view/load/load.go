// Package load reads what a view draws: the journal, the plan that the user
// means as it is now, and where its commits have gone. It writes nothing.
package load

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

// Plans reads a project's plans. Paths are from its root.
type Plans interface {
	// Open reads the plan at path, or the usual one if that is empty.
	Open(path, donePath string) (*plan.Plan, error)
	// OpenPrompt reads a loop's prompt as a plan.
	OpenPrompt(path string) (*plan.Plan, error)
	// Given returns the plan as an agent at work in the checkout was given it,
	// since the files may hold marks that do not count. At other times it is nil.
	Given(state *journal.State) *plan.Plan
	// OnBranch returns a plan as its branch has it, where that is not checked out.
	// History is what the journal knows of it.
	OnBranch(ctx context.Context, p *plan.Plan, history *journal.Plan) (*plan.Plan, error)
	// Reinstated returns journal.PlanRead's Reinstated.
	Reinstated(ctx context.Context, p *plan.Plan, history *journal.Plan) ([]string, error)
	// Flow names the flow that a first run would take.
	Flow(p *plan.Plan) (string, error)
}

// Loader reads one project.
type Loader struct {
	// Repo is nil outside a repository, where a plan has no history.
	Repo  *git.Repo
	Plans Plans
	Place suggest.Place
}

// Snapshot is where a plan stands, with the state that it was read from.
type Snapshot struct {
	view.Standing
	State *journal.State
	// Held is set while any process has the journal open for writing.
	Held bool
}

// Dir returns the journal's folder, which is empty outside a repository.
func (l Loader) Dir() journal.Dir {
	if l.Repo == nil {
		return ""
	}
	return journal.In(l.Repo.GitDir)
}

// Now reads the plan at path. Without a path it means the plan of the last run,
// unless that one is gone or finished and another is waiting.
func (l Loader) Now(ctx context.Context, path string) (Snapshot, error) {
	state, err := l.state()
	if err != nil {
		return Snapshot{}, err
	}
	p, err := l.Plan(ctx, state, path)
	if err != nil {
		return Snapshot{}, err
	}
	return l.snapshot(ctx, state, p)
}

// Past is Now for a view of what was done. Without a path it means the plan of
// the last run, even if another is waiting.
func (l Loader) Past(ctx context.Context, path string) (Snapshot, error) {
	state, err := l.state()
	if err != nil {
		return Snapshot{}, err
	}
	if run := state.LastRun(); path == "" && run != nil {
		p, err := l.Plan(ctx, state, state.Plan(run.Plan).Path)
		if err == nil && state.Instance(journal.Listing(p, "")) == run.Plan {
			return l.snapshot(ctx, state, p)
		}
	}
	p, err := l.Plan(ctx, state, path)
	if err != nil {
		return Snapshot{}, err
	}
	return l.snapshot(ctx, state, p)
}

func (l Loader) state() (*journal.State, error) {
	if l.Repo == nil {
		return &journal.State{}, nil
	}
	return journal.Read(l.Dir())
}

func (l Loader) snapshot(ctx context.Context, state *journal.State, p *plan.Plan) (Snapshot, error) {
	listing := journal.Listing(p, "")
	history := state.Plan(state.Instance(listing))
	listing.Flow = history.Flow
	if listing.Flow == "" {
		usual, err := l.Plans.Flow(p)
		if err != nil {
			return Snapshot{}, err
		}
		listing.Flow = usual
	}
	var err error
	if listing.Reinstated, err = l.reinstated(ctx, p, history); err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Standing: view.Stand(l.Dir(), state, state.Preview(listing), l.Place), State: state}
	s.Wording = p
	if l.Repo == nil {
		return s, nil
	}
	_, s.Held = journal.Holder(l.Dir())
	s.Moved, err = l.Moved(ctx, s.Standing)
	return s, err
}

func (l Loader) reinstated(ctx context.Context, p *plan.Plan, history *journal.Plan) ([]string, error) {
	if len(history.Tasks) == 0 { // as outside a repository
		return nil, nil
	}
	return l.Plans.Reinstated(ctx, p, history)
}

// historyOf returns what a state knows of a plan.
func historyOf(state *journal.State, p *plan.Plan) *journal.Plan {
	return state.Plan(state.Instance(journal.Listing(p, "")))
}

// Plan returns the plan that Now would read, given the journal's state.
func (l Loader) Plan(ctx context.Context, state *journal.State, path string) (*plan.Plan, error) {
	p, err := l.inCheckout(state, path)
	if err != nil || l.Repo == nil || state.Checkout.Taken {
		return p, err
	}
	return l.Plans.OnBranch(ctx, p, historyOf(state, p))
}

func (l Loader) inCheckout(state *journal.State, path string) (*plan.Plan, error) {
	if given := l.Plans.Given(state); given != nil && (path == "" || path == given.Path) {
		return given, nil
	}
	for _, run := range slices.Backward(state.Runs) {
		ran := state.Plan(run.Plan)
		if path == ran.Path {
			return l.asRun(ran, run)
		}
		if path == "" {
			return l.lastOrWaiting(ran, run)
		}
	}
	return l.Plans.Open(path, "")
}

func (l Loader) lastOrWaiting(ran *journal.Plan, run *journal.Run) (*plan.Plan, error) {
	last, lastErr := l.asRun(ran, run)
	if lastErr == nil && last.Unfinished() {
		return last, nil
	}
	usual, err := l.Plans.Open("", "")
	if lastErr == nil && (err != nil || usual.Path == last.Path || !usual.Unfinished()) {
		return last, nil
	}
	return usual, err
}

// asRun reads a plan in the way that a run did.
func (l Loader) asRun(ran *journal.Plan, run *journal.Run) (*plan.Plan, error) {
	if !ran.Prompt {
		return l.Plans.Open(ran.Path, run.DonePath)
	}
	p, err := l.Plans.OpenPrompt(ran.Path)
	if err != nil || ran.Count(journal.PhaseDone) == 0 {
		return p, err
	}
	return p.Mark(p.Tasks[0].Key) // only the journal knows
}

// Task returns the task with an id, as the user typed it.
func (s Snapshot) Task(id string) (*journal.Task, error) {
	listed, ok := s.Wording.Lookup(id)
	if !ok {
		return nil, fmt.Errorf("%s has no task %q; '%s' lists them", s.Plan.Path, id, s.Commands.Plan("status"))
	}
	return s.Plan.Task(listed.Key), nil
}

// Follower reads one plan again and again, for a view that stays open.
type Follower struct {
	Loader
	path   string
	reader journal.Reader
}

// Follow returns a Follower of the plan that Now would read at path.
func (l Loader) Follow(path string) *Follower {
	return &Follower{Loader: l, path: path, reader: journal.Reader{Dir: l.Dir()}}
}

// Current returns the plan as it is now, without reading the whole journal again.
func (f *Follower) Current(ctx context.Context) (*plan.Plan, error) {
	if err := f.reader.Poll(nil); err != nil {
		f.reader = journal.Reader{Dir: f.Dir()} // the cure is a new journal
		return nil, err
	}
	return f.Plan(ctx, &f.reader.State, f.path)
}

// Reinstated returns journal.PlanRead's Reinstated for the plan that Current has returned.
func (f *Follower) Reinstated(ctx context.Context, p *plan.Plan) ([]string, error) {
	return f.reinstated(ctx, p, historyOf(&f.reader.State, p))
}
