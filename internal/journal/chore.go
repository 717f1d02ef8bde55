package journal

// ChoreStarted records that the run takes up work which is no task of the plan, such
// as fitting one commit to a new base. Its steps are recorded as a task's are, under a
// key that no plan has.
type ChoreStarted struct {
	// ID and Title name it for people.
	ID    string `json:"id"`
	Title string `json:"title"`
}

func (ChoreStarted) kind() string { return "chore_started" }

func (p ChoreStarted) apply(s *State, e Event) {
	t := s.task(e)
	t.Chore, t.ID, t.Title = true, p.ID, p.Title
}
