package journal

// Log is a journal as the work on one plan uses it.
type Log struct {
	journal *Journal
	plan    string
}

// Of returns the Log of the plan instance with that ID.
func (j *Journal) Of(plan string) Log { return Log{journal: j, plan: plan} }

// Plan returns the instance's ID.
func (l Log) Plan() string { return l.plan }

// Dir returns the journal's folder.
func (l Log) Dir() Dir { return l.journal.Dir }

// Record appends events about the task with that key, or with "" about none.
func (l Log) Record(key string, events ...Payload) error {
	return l.journal.Append(l.plan, key, events...)
}

// Announce is Journal.Announce.
func (l Log) Announce(key string, a Activity) { l.journal.Announce(l.plan, key, a) }

// View calls fn with the state and the plan's part of it. No event changes them
// meanwhile, so fn must not record any.
func (l Log) View(fn func(*State, *Plan)) {
	l.journal.View(func(s *State) { fn(s, s.Plan(l.plan)) })
}

// Task returns a task as the journal has it now.
func (l Log) Task(key string) (t Task) {
	l.View(func(_ *State, p *Plan) { t = *p.Task(key) })
	return t
}

// NewStep returns an ID that no step has.
func (l Log) NewStep() int {
	j := l.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	j.steps = max(j.steps, j.state.Steps) + 1
	return j.steps
}
