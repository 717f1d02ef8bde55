package turn

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"ralph/internal/engine/halt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/workspace"
)

// Files keeps the flow's files in the checkout in step with the journal: its mirrors
// of the state, its working files, and the blocker file. It is safe for concurrent use.
type Files struct {
	project *project.Project
	log     journal.Log
	turns   *Source

	mu sync.Mutex
	// unmirrored is set by LeaveMirrors.
	unmirrored bool
}

// NewFiles returns the Files of a project.
func NewFiles(p *project.Project, log journal.Log, turns *Source) *Files {
	return &Files{project: p, log: log, turns: turns}
}

// LeaveMirrors makes Mirror do nothing. Those files also hold a run's choices, which a
// command that is no run does not know.
func (f *Files) LeaveMirrors() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unmirrored = true
}

// Mirror brings the files up to date that show the state in the flow's format. The key
// is that of the task that last moved, if any.
func (f *Files) Mirror(key string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.log.Task(key).Chore {
		key = ""
	}
	if f.unmirrored {
		return nil
	}
	files, err := Get(f.turns, key, f.project.Flow.Mirror)
	if err != nil {
		return err
	}
	return f.project.Root.Write(files)
}

// Clear removes a task's working files.
func (f *Files) Clear(key string) error {
	working, err := f.turns.Working(key)
	if err != nil {
		return err
	}
	return f.project.Root.Write(workspace.Absent(working))
}

// Block gives a task up, and leaves its working files for the user to read.
func (f *Files) Block(key, reason string) error {
	working, err := f.turns.Working(key)
	if err != nil {
		return err
	}
	if err := f.project.Root.Write(working); err != nil {
		return err
	}
	blocked := journal.Blocked{Reason: reason}
	return f.amend(key, &journal.Block{Blocked: blocked, Time: time.Now()}, blocked)
}

// Unblock records an event after which a task is not blocked. The blocker file is
// rewritten only if the task is in it, since the file may be another tool's or plan's.
func (f *Files) Unblock(key string, event journal.Payload) error {
	file, err := f.project.Root.File(flow.BlockerFile)
	if err != nil {
		return err
	}
	named, _ := flow.BlockedTask(file, f.turns.store.Plan())
	inIt := f.log.Task(key).Block != nil || named.Key == key && !f.blockedInAnotherPlan(key)
	if file != nil && inIt {
		return f.amend(key, nil, event)
	}
	return f.log.Record(key, event)
}

func (f *Files) blockedInAnotherPlan(key string) (blocked bool) {
	f.log.View(func(s *journal.State, own *journal.Plan) {
		blocked = slices.ContainsFunc(
			s.Plans, func(p *journal.Plan) bool { return p.Path != own.Path && p.Task(key).Block != nil },
		)
	})
	return blocked
}

// amend records an event that gives a task a block, or none. The blocker file comes
// first: after a crash it is the file that is believed.
func (f *Files) amend(key string, block *journal.Block, event journal.Payload) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.writeBlocker(key, block); err != nil {
		return fmt.Errorf("write %s: %w", flow.BlockerFile, err)
	}
	return f.log.Record(key, event)
}

// writeBlocker makes the blocker file name the oldest blocked task and list the rest,
// as it will be once the given task has the given block, or none.
func (f *Files) writeBlocker(key string, block *journal.Block) (err error) {
	if f.project.Flow.Profile().NoBlockerFile {
		return nil
	}
	var blocked []*journal.Task
	f.log.View(func(_ *journal.State, p *journal.Plan) {
		for _, t := range p.Tasks {
			t := *t
			if t.Key == key {
				t.Block = block
			}
			if t.Phase() == journal.PhaseBlocked {
				blocked = append(blocked, &t)
			}
		}
	})
	slices.SortStableFunc(blocked, func(a, b *journal.Task) int { return a.Block.Time.Compare(b.Block.Time) })
	var file []byte
	if len(blocked) > 0 {
		file, err = Ask(f.turns, blocked[0].Key, func(t flow.Turn) ([]byte, error) {
			return f.project.Flow.Blocker(t, *blocked[0].Block, blocked[1:])
		})
	}
	if err != nil {
		return err
	}
	return f.project.Root.Write(plan.Files{flow.BlockerFile: file})
}

// ReadBlocker takes in what the user has done about the blocker file: deleted it,
// finished its task, or brought one from another tool. It returns a halt if the run
// is to stop at it.
func (f *Files) ReadBlocker() error {
	p := f.project
	if p.Flow.Profile().NoBlockerFile {
		return f.reopenBlocked()
	}
	if err := f.sweep(); err != nil {
		return err
	}
	file, err := p.Root.File(flow.BlockerFile)
	if err != nil {
		return err
	}
	if file == nil {
		return f.reopenBlocked()
	}
	named, ok := flow.BlockedTask(file, p.Plan)
	if !ok {
		return halt.For(
			journal.ReasonBlocked, "%s names no task of %s in its story_id line. Read it, and delete it to go on.",
			flow.BlockerFile, p.Plan.Path,
		)
	}
	switch h := f.log.Task(named.Key); h.Phase() {
	case journal.PhaseDone, journal.PhaseSkipped:
		if err := f.Clear(named.Key); err != nil {
			return err
		}
		return f.writeBlocker(named.Key, nil)
	case journal.PhaseBlocked:
	default:
		if err := f.log.Record(named.Key, journal.Blocked{Reason: flow.BlockerFile + " names it"}); err != nil {
			return err
		}
	}
	if p.Config.KeepGoing {
		return nil
	}
	return halt.For(
		journal.ReasonBlocked, "Blocked: %s. %s says why, and how to go on.", flow.Line(named.ID), flow.BlockerFile,
	)
}

// sweep removes the working files of tasks that Ralph began, and that the user has
// since finished or skipped.
func (f *Files) sweep() error {
	left, err := Get(f.turns, "", func(t flow.Turn) plan.Files {
		left := plan.Files{}
		for _, task := range t.Plan.Tasks {
			t := About(t, task)
			if h := t.History; len(h.Rounds) > 0 && h.Landing == nil && (!task.Status.Runnable() || h.Skipped) {
				maps.Copy(left, f.project.Flow.Working(t))
			}
		}
		return left
	})
	if err != nil {
		return err
	}
	return f.project.Root.Write(workspace.Absent(left))
}

// reopenBlocked gives every blocked task fresh attempts.
func (f *Files) reopenBlocked() error {
	for _, t := range f.project.Plan.Tasks {
		if h := f.log.Task(t.Key); h.Phase() != journal.PhaseBlocked {
			continue
		}
		if err := f.log.Record(t.Key, journal.Reopened{}); err != nil {
			return err
		}
	}
	return nil
}
