package handoff

import (
	"cmp"
	"slices"

	"ralph/internal/file/excerpt"
	"ralph/internal/file/jsonfile"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// coordinatorState is the content of the state's file.
type coordinatorState struct {
	SessionID      string          `json:"sessionId"`
	StartedAt      string          `json:"startedAt"`
	MaxIterations  int             `json:"maxIterations"`
	Iteration      int             `json:"iteration"`
	Status         string          `json:"status"`
	Mode           string          `json:"orchestrationMode"`
	CurrentAgent   string          `json:"currentAgent"`
	LastUpdate     string          `json:"lastUpdate"`
	PendingHandoff *pendingHandoff `json:"pendingHandoff"`
	CurrentTask    *taskState      `json:"currentTask"`
	Stats          stats           `json:"stats"`
}

type pendingHandoff struct {
	Target      string `json:"targetAgent"`
	Context     string `json:"context"`
	RequestedAt string `json:"requestedAt"`
}

type taskState struct {
	ID            string `json:"id"`
	AssignedAgent string `json:"assignedAgent"`
	Status        string `json:"status"`
	AssignedAt    string `json:"assignedAt"`
	Bugs          []bug  `json:"bugs,omitempty"`
}

type stats struct {
	Total     int `json:"totalTasks"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
}

// Mirror returns the coordinator's state, the log of handoffs, and the file of
// a task that has just landed.
func (Flow) Mirror(t flow.Turn) plan.Files {
	if t.Run == nil {
		return nil
	}
	files := plan.Files{stateFile: jsonfile.Encode(stateOf(t))}
	if t.History.Landing != nil { // the landing took the working copy away
		files[taskFile] = jsonfile.Encode(follow(t).taskFile(t))
	}
	if log, err := readLog(t); err == nil { // otherwise Notes has said so
		tasks := t.State.Tasks
		if t.Task.Key != "" {
			tasks = []*journal.Task{t.History}
		}
		log.add(tasks)
		log.SessionID = sessionID(t.Run)
		files[logFile] = jsonfile.Encode(log)
	}
	return files
}

func sessionID(run *journal.Run) string { return run.Started.Format("ralph-single-20060102-150405") }

func stateOf(t flow.Turn) coordinatorState {
	run := t.Run
	state := coordinatorState{
		SessionID: sessionID(run), StartedAt: flow.Stamp(run.Started), LastUpdate: flow.Stamp(t.Now),
		MaxIterations: run.MaxIterations, Iteration: run.Iterations,
		Status: statusOf(run), Mode: "single-agent", CurrentAgent: pm,
		Stats: stats{
			Total:     len(t.State.Tasks),
			Completed: t.State.Count(journal.PhaseDone), Failed: t.State.Count(journal.PhaseBlocked),
		},
	}
	if t.Task.Key == "" || !t.History.Unfinished() {
		i := slices.IndexFunc(t.State.Tasks,
			func(task *journal.Task) bool { return task.Unfinished() && len(task.Live()) > 0 })
		if i < 0 {
			return state
		}
		t.History = t.State.Tasks[i]
	}
	r := follow(t)
	state.CurrentAgent = r.holder
	state.CurrentTask = &taskState{
		ID: t.History.ID, AssignedAgent: r.holder, Status: r.status(t),
		AssignedAt: assignedAt(t), Bugs: r.bugs,
	}
	if h, ok := r.pending(); ok && len(t.History.Running) == 0 {
		state.PendingHandoff = &pendingHandoff{Target: h.To, Context: h.Context, RequestedAt: flow.Stamp(h.At)}
	}
	return state
}

func statusOf(run *journal.Run) string {
	switch {
	case run.Ended.IsZero():
		return "running"
	case run.End.Reason == journal.ReasonComplete && !run.End.Partly:
		return completed
	case run.End.Reason == journal.ReasonIterationCap:
		return "max_iterations_reached"
	default:
		return "stopped"
	}
}

// handoffLog is the content of the log's file.
type handoffLog struct {
	SessionID string     `json:"sessionId"`
	Handoffs  []logEntry `json:"handoffs"`
}

type logEntry struct {
	Timestamp prose `json:"timestamp"`
	From      prose `json:"from"`
	To        prose `json:"to"`
	Reason    prose `json:"reason"`
	Context   prose `json:"context"`
}

// maxLogged bounds a context in the log, which is rewritten at every handoff.
const maxLogged = 1 << 10

func readLog(t flow.Turn) (handoffLog, error) {
	log := handoffLog{Handoffs: []logEntry{}}
	err := decode(logFile, t.Text(logFile), &log)
	return log, err
}

// add appends those of the tasks' handoffs that the log does not have. A
// handoff is known by its time, which is exact enough to tell any two apart.
func (l *handoffLog) add(tasks []*journal.Task) {
	type key struct{ at, from prose }
	logged := make(map[key]bool, len(l.Handoffs))
	for _, e := range l.Handoffs {
		logged[key{e.Timestamp, e.From}] = true
	}
	var fresh []logEntry
	for _, task := range tasks {
		for _, h := range follow(flow.Turn{History: task}).handoffs {
			e := logEntry{
				Timestamp: prose(h.At.UTC().Format("2006-01-02T15:04:05.0000000Z")),
				From:      prose(h.From), To: prose(h.To),
				Reason: "agent_request", Context: prose(excerpt.Of(h.Context, maxLogged)),
			}
			if h.From == watchdog {
				e.Reason = "watchdog"
			}
			if !logged[key{e.Timestamp, e.From}] {
				fresh = append(fresh, e)
			}
		}
	}
	slices.SortStableFunc(fresh, func(a, b logEntry) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	l.Handoffs = append(l.Handoffs, fresh...)
}
