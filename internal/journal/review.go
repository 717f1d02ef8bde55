package journal

// BranchReviewed ends one round of reviewing the whole branch. It is recorded before its
// tasks are written into the plan.
type BranchReviewed struct {
	// Commit is the tip that was read.
	Commit string `json:"commit"`
	// Tasks are the confirmed findings that are to be mended. Without any, the review is over.
	Tasks []Finding `json:"tasks,omitempty"`
	// Left are those that are left to the user.
	Left []Finding `json:"left,omitempty"`
}

// Finding is a fault of the branch as a whole.
type Finding struct {
	// Title is that of its task.
	Title string `json:"title"`
	Text  string `json:"text"`
}

// BranchReview is a round that has ended.
type BranchReview struct {
	BranchReviewed
	// Run is the index of its run.
	Run int
}

func (BranchReviewed) kind() string { return "branch_reviewed" }

func (p BranchReviewed) apply(s *State, e Event) {
	s.task(e).Round().Closed = true
	plan := s.plan(e.Plan)
	plan.Reviews = append(plan.Reviews, BranchReview{BranchReviewed: p, Run: max(len(s.Runs)-1, 0)})
}
