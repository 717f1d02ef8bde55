package cli

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"ralph/internal/flow"
	"ralph/internal/flow/classic"
	"ralph/internal/flow/handoff"
	"ralph/internal/flow/loop"
	"ralph/internal/flow/rdd"
	"ralph/internal/flow/sdd"
	"ralph/internal/flow/team"
	"ralph/internal/plan"
)

// flows is a set of flows whose flags can be bound.
type flows []flow.Flow

// allFlows returns a new value of every flow. The first is the one for a plan
// that no other asks for.
func allFlows() flows {
	return flows{
		classic.Flow{},
		team.Flow{},
		&sdd.Flow{},
		&rdd.Flow{},
		handoff.Flow{},
	}
}

func (fs flows) names() []string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.Profile().Name
	}
	return names
}

// configurers yields the flows that have flags of their own, by name.
func (fs flows) configurers() iter.Seq2[string, flow.Configurer] {
	return func(yield func(string, flow.Configurer) bool) {
		for _, f := range fs {
			if c, ok := f.(flow.Configurer); ok && !yield(f.Profile().Name, c) {
				return
			}
		}
	}
}

// choose returns the flow with the given name, or without one the plan's usual flow.
func (fs flows) choose(name string, p *plan.Plan) (flow.Flow, error) {
	if p.IsPrompt() {
		return loop.Flow{}, nil
	}
	if name == "" {
		usual := slices.IndexFunc(fs, func(f flow.Flow) bool { return slices.Contains(f.Profile().Kinds, p.Kind) })
		return fs[max(usual, 0)], nil
	}
	if i := slices.Index(fs.names(), strings.ToLower(name)); i >= 0 {
		return fs[i], nil
	}
	return nil, fmt.Errorf("unknown flow %q; the flows are %s", name, strings.Join(fs.names(), ", "))
}
