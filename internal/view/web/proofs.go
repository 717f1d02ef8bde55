package web

import (
	"slices"

	"ralph/internal/view"
)

// maxProofs bounds the list of landed tasks. Each of the others has its proof
// in its detail.
const maxProofs = 100

// proofs lists the tasks that have landed, the weakest proof first.
type proofs struct {
	Tasks            []proven
	Unproven, Others int
}

type proven struct {
	ref
	Proof view.Proof
}

func (s *scene) proofs() proofs {
	var m proofs
	for _, t := range s.Plan.Tasks {
		if t.Landing == nil {
			continue
		}
		proof := s.Proof(t, *t.Landing)
		if proof.Unproven() {
			m.Unproven++
		}
		m.Tasks = append(m.Tasks, proven{refTo(t), proof})
	}
	slices.SortStableFunc(m.Tasks, func(a, b proven) int { return view.CompareProofs(a.Proof, b.Proof) })
	m.Others = max(0, len(m.Tasks)-maxProofs)
	m.Tasks = m.Tasks[:len(m.Tasks)-m.Others]
	return m
}
