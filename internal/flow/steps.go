package flow

import (
	"slices"

	"ralph/internal/journal"
	"ralph/internal/step"
)

// Steps is a list of settled steps, oldest first.
type Steps []*journal.Step

func settled(steps []*journal.Step) Steps {
	return Steps(steps).Where(func(s *journal.Step) bool { return s.Result.Settled() })
}

// Where returns the steps for which keep is true.
func (ss Steps) Where(keep func(*journal.Step) bool) Steps {
	return slices.DeleteFunc(slices.Clone(ss), func(s *journal.Step) bool { return !keep(s) })
}

// Like returns the runs of a step: those with its name and role.
func (ss Steps) Like(s step.Step) Steps {
	return ss.Where(func(ran *journal.Step) bool { return ran.Step.Name == s.Name && ran.Step.Role == s.Role })
}

// Named returns the steps with a name, whatever their role.
func (ss Steps) Named(name string) Steps {
	return ss.Where(func(s *journal.Step) bool { return s.Step.Name == name })
}

// Building returns the steps that build.
func (ss Steps) Building() Steps {
	return ss.Where(func(s *journal.Step) bool { return s.Step.Effect == step.Builds })
}

// Checking returns the check steps that judge the task's own work. One in the
// merge queue does if it passed; if it failed, other work may be to blame.
func (ss Steps) Checking() Steps {
	return ss.Where(func(s *journal.Step) bool {
		return s.Step.Name == step.Verify || s.Step.Name == step.Merged && len(s.Result.Red()) == 0
	})
}

// Last returns the newest step, or nil.
func (ss Steps) Last() *journal.Step {
	if len(ss) == 0 {
		return nil
	}
	return ss[len(ss)-1]
}
