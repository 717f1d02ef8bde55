package journal

import "time"

// Checkout is what the journal knows of the user's checkout.
type Checkout struct {
	CheckoutTaken
	Taken    bool
	Handover *Handover
	// Plan is the instance for which it was last taken.
	Plan string
}

// CheckoutTaken records that steps are about to run in the user's checkout,
// with what it takes to hand the checkout back after a crash.
type CheckoutTaken struct {
	Branch string `json:"branch"`
	// Private is the ref that stands in for the branch under --no-commit.
	Private string `json:"private,omitempty"`
	Tip     string `json:"tip"`
	// Theirs lists the untracked and ignored paths, folders with a final slash.
	// Nil means the same as the last time.
	Theirs []string `json:"theirs"`
	// Staged, unless empty, is a commit of what the user had staged.
	Staged string `json:"staged,omitempty"`
}

func (CheckoutTaken) kind() string { return "checkout_taken" }

func (p CheckoutTaken) apply(s *State, e Event) {
	if p.Theirs == nil {
		p.Theirs = s.Checkout.Theirs
	}
	s.Checkout = Checkout{CheckoutTaken: p, Taken: true, Plan: e.Plan}
}

// CheckoutReturned records that the checkout is the user's again.
type CheckoutReturned struct {
	// Handover is set when a task's work was left in it.
	Handover *Handover `json:"loan,omitempty"`
}

func (CheckoutReturned) kind() string { return "checkout_returned" }

func (p CheckoutReturned) apply(s *State, _ Event) {
	s.Checkout.Taken, s.Checkout.Handover = false, p.Handover
}

// Handover is a task's work that the manual loop has left in the checkout.
type Handover struct {
	Task string `json:"task"`
	// Theirs lists the paths that are no part of the work.
	Theirs []string `json:"theirs,omitempty"`
	// Offered is the label of the agent step that the user is to take, if any.
	// Its outputs count if they are written after Since.
	Offered string    `json:"offered,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Unseen is set until the user has been shown that step. Their word is then
	// about the one before it.
	Unseen bool `json:"unseen,omitempty"`
	// After counts the steps that the task had had by then, and Serial is the task's.
	After  int `json:"after,omitempty"`
	Serial int `json:"serial,omitempty"`
}
