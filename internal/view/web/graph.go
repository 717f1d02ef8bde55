package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/view"
)

// maxEdges bounds the lines drawn to one task. Its detail names all it needs.
const maxEdges = 24

// graph is the plan's tasks in layers, each task below all that it needs. The
// browser wraps the layers to its width and draws the lines.
type graph struct {
	Layers   [][]node
	Declared bool
}

type node struct {
	ref
	// Number identifies the node, and Needs lists those it waits for.
	Number int
	Needs  string
	// Note says what the task is doing, or what it took.
	Note string
	// Flagged is set when it landed with remarks.
	Flagged bool

	needs []int
}

func (s *scene) graph() graph {
	order := s.outline.Order()
	numbers := make(map[string]int, len(order))
	for i, t := range order {
		numbers[t.Key] = i
	}
	nodes := make([]node, len(order))
	for i, t := range order {
		nodes[i] = s.node(i, s.Plan.Task(t.Key), numbers)
	}
	g := graph{Declared: s.outline.Declared}
	for i, depth := range depths(nodes) {
		for len(g.Layers) <= depth {
			g.Layers = append(g.Layers, nil)
		}
		g.Layers[depth] = append(g.Layers[depth], nodes[i])
	}
	untangle(g.Layers, len(nodes))
	return g
}

func (s *scene) node(number int, t *journal.Task, numbers map[string]int) node {
	n := node{ref: refTo(t), Number: number, Note: s.note(t), Flagged: t.Landing != nil && len(t.Landing.Remarks) > 0}
	var edges []string
	for i, key := range s.outline.Needs(t.Key, s.independent()) {
		n.needs = append(n.needs, numbers[key])
		if i < maxEdges {
			edges = append(edges, strconv.Itoa(numbers[key]))
		}
	}
	n.Needs = strings.Join(edges, " ")
	return n
}

func (s *scene) note(t *journal.Task) string {
	if awaits := view.Awaits(s.Plan, t); awaits != "" && s.Live {
		return awaits
	}
	var facts []string
	if running := s.running(t); len(running) > 0 {
		facts = append(facts, view.Line(running[0].Step.Name))
	}
	if t.Landing != nil {
		facts = append(facts, s.Proof(t, *t.Landing).Label())
	}
	if n := view.Tried(t); n > 1 && t.Active {
		facts = append(facts, "attempt "+strconv.Itoa(n))
	} else if n > 1 {
		facts = append(facts, view.Count(n, "attempt"))
	}
	if spend := view.TaskSpend(t); spend.Usage.CostUSD != nil && !t.Active {
		facts = append(facts, spend.Cost())
	}
	return strings.Join(facts, " · ")
}

// depths returns the length of the longest chain of needs that ends in each
// node. A need that closes a cycle is passed over.
func depths(nodes []node) []int {
	depth, seen := make([]int, len(nodes)), make([]bool, len(nodes))
	settled := make([]bool, len(nodes))
	var visit func(i int)
	visit = func(i int) {
		if seen[i] {
			return
		}
		seen[i] = true
		for _, j := range nodes[i].needs {
			if visit(j); settled[j] {
				depth[i] = max(depth[i], depth[j]+1)
			}
		}
		settled[i] = true
	}
	for i := range nodes {
		visit(i)
	}
	return depth
}

// untangle sorts each layer by the mean place of what its nodes need, so that
// few lines cross. Places are counted from the middle, as layers are centred.
func untangle(layers [][]node, nodes int) {
	place := make([]float64, nodes)
	for _, layer := range layers {
		for _, n := range layer {
			for _, j := range n.needs {
				place[n.Number] += place[j] / float64(len(n.needs))
			}
		}
		slices.SortStableFunc(layer, func(a, b node) int { return cmp.Compare(place[a.Number], place[b.Number]) })
		for i, n := range layer {
			place[n.Number] = float64(i) - float64(len(layer)-1)/2
		}
	}
}
