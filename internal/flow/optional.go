package flow

import (
	"github.com/spf13/pflag"

	"ralph/internal/journal"
	"ralph/internal/plan"
)

// Configurer is a flow with flags of its own. The flags may be what chooses the
// flow, so every Configurer is asked, before the plan is read and a Driver exists.
type Configurer interface {
	// Flags declares the flags.
	Flags(*pflag.FlagSet)
	// Configure applies those that were given.
	Configure(*Request) error
}

// Recaller is a flow whose own files hold choices for a run.
type Recaller interface {
	// Recall applies them, from the files that match its Paths.Reads.
	Recall(*Request, *plan.Plan, plan.Files) error
}

// Recall applies the choices that the flow's files hold, if any.
func (d *Driver) Recall(r *Request, p *plan.Plan, files plan.Files) error {
	if f, ok := d.flow.(Recaller); ok {
		return f.Recall(r, p, files)
	}
	return nil
}

// Noter is a flow that has something to say at the start of a run.
type Noter interface {
	// Notes returns lines for the run's header. The turn has no task.
	Notes(Turn) []string
}

// Notes returns the flow's lines for the run's header, if any.
func (d *Driver) Notes(t Turn) []string {
	if f, ok := d.flow.(Noter); ok {
		return f.Notes(t)
	}
	return nil
}

// Selector is a flow that can be asked for some of a plan's tasks.
type Selector interface {
	// Selects reports whether the turn's task is among those asked for.
	Selects(Turn) bool
}

// Selects reports whether the run takes the turn's task. By default it takes all.
func (d *Driver) Selects(t Turn) bool {
	if f, ok := d.flow.(Selector); ok {
		return f.Selects(t)
	}
	return true
}

// Judge is a flow whose reviewers give their verdicts in a way of its own.
type Judge interface {
	// Ruling reads an agent's step that has finished and changes no code.
	Ruling(*journal.Step) Ruling
}

func (d *Driver) ruling(history *journal.Task, s *journal.Step) Ruling {
	if f, ok := d.flow.(Judge); ok && !history.Chore {
		return f.Ruling(s)
	}
	return RulingOf(s)
}

// Worker is a flow whose steps pass files to each other.
type Worker interface {
	// Working returns the task's working files, with nil for each that does not
	// exist yet. They are put in its slot before every step, left in the
	// checkout when it blocks, and removed when it lands or starts over.
	Working(Turn) plan.Files
}

// Working returns the task's working files, if any.
func (d *Driver) Working(t Turn) plan.Files {
	if f, ok := d.flow.(Worker); ok {
		return f.Working(t)
	}
	return nil
}

// Mirrorer is a flow that shows the state in a format of its own.
type Mirrorer interface {
	// Mirror returns the files that do so, which are kept current in the
	// checkout. The turn has the task that last moved, if any.
	Mirror(Turn) plan.Files
}

// Mirror returns the files in which the flow shows the state, if any.
func (d *Driver) Mirror(t Turn) plan.Files {
	if f, ok := d.flow.(Mirrorer); ok {
		return f.Mirror(t)
	}
	return nil
}

// Recorder is a flow that records more of a task than the plan and the progress
// log do.
type Recorder interface {
	// Records returns the files that are written at landing and go into the
	// task's commit.
	Records(Turn) plan.Files
}

// Records returns the flow's own files for the task's commit, if any.
func (d *Driver) Records(t Turn) plan.Files {
	if f, ok := d.flow.(Recorder); ok {
		return f.Records(t)
	}
	return nil
}

// Archiver is a flow that keeps the plans of earlier branches.
type Archiver interface {
	// Archive returns the files that put away a plan which named another
	// branch, and the new progress log if the flow starts one.
	Archive(Turn, Previous) plan.Files
}

// Archive returns the files that put the previous plan away, if any.
func (d *Driver) Archive(t Turn, previous Previous) plan.Files {
	if f, ok := d.flow.(Archiver); ok {
		return f.Archive(t, previous)
	}
	return nil
}

// Announcer is a flow whose users expect certain lines to be printed.
type Announcer interface {
	// Landmarks returns the lines for an event. The state includes the event.
	Landmarks(journal.Event, *journal.State) []string
}

// Landmarks returns the lines that the flow prints for an event, if any.
func (d *Driver) Landmarks(e journal.Event, s *journal.State) []string {
	if f, ok := d.flow.(Announcer); ok && !s.Plan(e.Plan).Task(e.Task).Chore {
		return f.Landmarks(e, s)
	}
	return nil
}
