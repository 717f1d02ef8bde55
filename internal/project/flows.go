package project

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"ralph/internal/flow"
	"ralph/internal/flow/loop"
	"ralph/internal/plan"
)

// Flows are those to choose from. The first is for a plan that no other asks for.
type Flows []flow.Flow

// Names returns the flows' names.
func (fs Flows) Names() []string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.Profile().Name
	}
	return names
}

// Configurers yields the flows that have flags of their own, by name.
func (fs Flows) Configurers() iter.Seq2[string, flow.Configurer] {
	return func(yield func(string, flow.Configurer) bool) {
		for _, f := range fs {
			if c, ok := f.(flow.Configurer); ok && !yield(f.Profile().Name, c) {
				return
			}
		}
	}
}

// Choose returns the flow with the given name, or without one the plan's usual flow.
func (fs Flows) Choose(name string, p *plan.Plan) (flow.Flow, error) {
	if p.IsPrompt() {
		return loop.Flow{}, nil
	}
	if name == "" {
		usual := slices.IndexFunc(fs, func(f flow.Flow) bool { return slices.Contains(f.Profile().Kinds, p.Kind) })
		return fs[max(usual, 0)], nil
	}
	if i := slices.Index(fs.Names(), strings.ToLower(name)); i >= 0 {
		return fs[i], nil
	}
	return nil, fmt.Errorf("unknown flow %q; the flows are %s", name, strings.Join(fs.Names(), ", "))
}
