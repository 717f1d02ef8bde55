package plan

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"
)

// index finds tasks by name. It does not depend on their status.
type index struct {
	byKey map[string]int
	// byID and byLooseID list every task with an id, since ids may repeat.
	byID, byLooseID map[string][]int
}

func (p *Plan) index() *index {
	p.indexOnce.Do(func() {
		n := len(p.Tasks)
		x := &index{make(map[string]int, n), make(map[string][]int, n), make(map[string][]int, n)}
		for i := range p.Tasks {
			t := &p.Tasks[i]
			x.byKey[t.Key] = i
			x.byID[t.ID] = append(x.byID[t.ID], i)
			x.byLooseID[looseID(t.ID)] = append(x.byLooseID[looseID(t.ID)], i)
		}
		p.cachedIndex = x
	})
	return p.cachedIndex
}

func looseID(id string) string { return strings.ToUpper(strings.TrimSpace(id)) }

func (x *index) find(id string) []int {
	if found := x.byID[id]; found != nil {
		return found
	}
	return x.byLooseID[looseID(id)]
}

// Task returns the task with a key.
func (p *Plan) Task(key string) (Task, bool) {
	i, ok := p.index().byKey[key]
	if !ok {
		return Task{}, false
	}
	return p.Tasks[i], true
}

// Lookup returns the first task with an id, in any letter case, or else with that key.
func (p *Plan) Lookup(id string) (Task, bool) {
	if found := p.index().find(id); found != nil {
		return p.Tasks[found[0]], true
	}
	return p.Task(id)
}

// graph holds the order of work, as indexes into the plan's tasks.
type graph struct {
	order []int
	// declared is what the plan says each task waits for, and implied what its
	// order says if it declares nothing. Neither holds tasks that are left out or unknown.
	declared, implied []needs
	// groups cuts the order into tasks with the same implied needs. Looking at
	// those once for the group keeps the work linear.
	groups [][]int
}

type needs struct {
	tasks []int
	keys  []string
}

func (n *needs) add(i int, key string) {
	n.tasks, n.keys = append(n.tasks, i), append(n.keys, key)
}

func (p *Plan) graph() *graph {
	p.graphOnce.Do(func() {
		g := &graph{declared: p.declaredNeeds()}
		g.order = p.sorted(g.declared)
		g.implied = g.declared
		if !p.Declared {
			g.groups = p.groups(g.order)
			g.implied = p.impliedNeeds(g.groups)
		}
		p.cachedGraph = g
	})
	return p.cachedGraph
}

func (p *Plan) needs(independent bool) []needs {
	if independent {
		return p.graph().declared
	}
	return p.graph().implied
}

// A stage is tasks that all wait for the same others.
type stage struct{ tasks, needed []int }

// stages returns them in the order of work.
func (p *Plan) stages(independent bool) []stage {
	g, all := p.graph(), p.needs(independent)
	groups := g.groups
	if independent || p.Declared {
		groups = slices.Collect(slices.Chunk(g.order, 1))
	}
	stages := make([]stage, len(groups))
	for n, tasks := range groups {
		stages[n] = stage{tasks, all[tasks[0]].tasks}
	}
	return stages
}

func (p *Plan) declaredNeeds() []needs {
	all := make([]needs, len(p.Tasks))
	neededBy := make([]int, len(p.Tasks)) // the last task, from 1, that listed each
	for i := range p.Tasks {
		for _, id := range p.Tasks[i].DependsOn {
			j, ok := p.resolve(i, id)
			if ok && neededBy[j] != i+1 && !p.Tasks[j].Status.leftOut() {
				neededBy[j] = i + 1
				all[i].add(j, p.Tasks[j].Key)
			}
		}
	}
	if slices.ContainsFunc(p.Tasks, func(t Task) bool { return t.AfterAll }) {
		p.addEarlier(all)
	}
	return all
}

// addEarlier makes each task marked AfterAll wait for the tasks before it, but
// for none that waits for it in turn. So that the graph stays small, it waits
// for distant ones through the last such task.
func (p *Plan) addEarlier(all []needs) {
	const near = 32
	var (
		placed []int // as written, but each after what it needs
		last   int
		seen   = make([]bool, len(all))
		place  func(int)
	)
	place = func(i int) {
		if seen[i] || p.Tasks[i].Status.leftOut() {
			return
		}
		seen[i] = true
		listed := map[int]bool{}
		for _, j := range all[i].tasks {
			listed[j] = true
			place(j)
		}
		if p.Tasks[i].AfterAll {
			for _, j := range placed[max(min(last, len(placed)-near), 0):] {
				if !listed[j] {
					all[i].add(j, p.Tasks[j].Key)
				}
			}
			last = len(placed)
		}
		placed = append(placed, i)
	}
	for i := range all {
		place(i)
	}
}

// Dependencies returns the ids that a task depends on: those written and, in a
// plan that declares dependencies, those that AfterAll stands for.
func (p *Plan) Dependencies(t Task) []string {
	if !t.AfterAll || !p.Declared {
		return t.DependsOn
	}
	ids := slices.Clone(t.DependsOn)
	for _, i := range p.graph().declared[p.index().byKey[t.Key]].tasks {
		if id := p.Tasks[i].ID; !slices.Contains(t.DependsOn, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// resolve finds the task that task i means by id. Of several with that id it is
// the nearest one above, as when each phase numbers its tasks afresh.
func (p *Plan) resolve(i int, id string) (int, bool) {
	found := p.index().find(id)
	if found == nil {
		return 0, false
	}
	above, _ := slices.BinarySearch(found, i)
	return found[max(above-1, 0)], true
}

// impliedNeeds makes each task wait for the one before it, or for the whole run
// of parallel tasks before it.
func (p *Plan) impliedNeeds(groups [][]int) []needs {
	all := make([]needs, len(p.Tasks))
	var before, lastOpen needs
	for _, tasks := range groups {
		isOpen := slices.ContainsFunc(tasks, func(i int) bool { return p.Tasks[i].Status == Open })
		if isOpen && !slices.Equal(before.tasks, lastOpen.tasks) { // a task done out of turn releases nothing
			before = needs{slices.Concat(lastOpen.tasks, before.tasks), slices.Concat(lastOpen.keys, before.keys)}
		}
		group := needs{tasks, make([]string, len(tasks))}
		for n, i := range tasks {
			all[i], group.keys[n] = before, p.Tasks[i].Key
		}
		if before = group; isOpen {
			lastOpen = group
		}
	}
	return all
}

// groups cuts the order into single tasks and runs of parallel ones.
func (p *Plan) groups(order []int) [][]int {
	order = slices.DeleteFunc(slices.Clone(order), func(i int) bool { return p.Tasks[i].Status.leftOut() })
	groups, start := make([][]int, 0, len(order)), 0
	for n, i := range order {
		if t := &p.Tasks[i]; n+1 < len(order) && t.Parallel {
			if next := &p.Tasks[order[n+1]]; next.Parallel && next.Phase == t.Phase {
				continue
			}
		}
		groups, start = append(groups, order[start:n+1]), n+1
	}
	return groups
}

// sorted orders the tasks by rank, each after the open tasks it needs. Tasks
// held up by a cycle come last.
func (p *Plan) sorted(all []needs) []int {
	ranked := make([]int, len(p.Tasks))
	for i := range ranked {
		ranked[i] = i
	}
	slices.SortFunc(ranked, func(i, j int) int {
		a, b := &p.Tasks[i], &p.Tasks[j]
		return cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.Priority, b.Priority), cmp.Compare(i, j))
	})
	waits, releases := make([]int, len(ranked)), make([][]int, len(ranked))
	var ready rankHeap
	for rank, i := range ranked {
		for _, j := range all[i].tasks {
			if p.Tasks[j].Status == Open && p.Tasks[i].Status == Open {
				waits[rank]++
				releases[j] = append(releases[j], rank)
			}
		}
		if waits[rank] == 0 {
			ready = append(ready, rank) // ascending, so already a heap
		}
	}
	order := make([]int, 0, len(ranked))
	for len(ready) > 0 {
		i := ranked[ready[0]]
		heap.Pop(&ready)
		order = append(order, i)
		for _, rank := range releases[i] {
			if waits[rank]--; waits[rank] == 0 {
				heap.Push(&ready, rank)
			}
		}
	}
	for rank, i := range ranked {
		if waits[rank] > 0 {
			order = append(order, i)
		}
	}
	return order
}

type rankHeap []int

func (h *rankHeap) Len() int           { return len(*h) }
func (h *rankHeap) Less(i, j int) bool { return (*h)[i] < (*h)[j] }
func (h *rankHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }

func (h *rankHeap) Push(x any) {
	rank, _ := x.(int)
	*h = append(*h, rank)
}

func (h *rankHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil // the caller has read the top already
}

// Order returns every task in the order of work: by priority, then position,
// dependencies permitting.
// The slice is the caller's own.
func (p *Plan) Order() []Task {
	tasks := make([]Task, len(p.Tasks))
	for n, i := range p.graph().order {
		tasks[n] = p.Tasks[i]
	}
	return tasks
}

// Needs returns the keys of the tasks that a task waits for, done or not.
// Cancelled and unknown tasks are left out. In a plan that declares nothing,
// order is dependency unless independent is set. The caller must not modify the result.
func (p *Plan) Needs(key string, independent bool) []string {
	i, ok := p.index().byKey[key]
	if !ok {
		return nil
	}
	return slices.Clip(p.needs(independent)[i].keys)
}

// Unhindered returns those of the given tasks that wait for none of the others.
func (p *Plan) Unhindered(open []Task, independent bool) []Task {
	byKey := p.index().byKey
	holdsUp, waits := make([]bool, len(p.Tasks)), make([]bool, len(p.Tasks))
	for _, t := range open {
		holdsUp[byKey[t.Key]] = true
	}
	for _, s := range p.stages(independent) {
		if !slices.ContainsFunc(s.needed, func(j int) bool { return holdsUp[j] }) {
			continue
		}
		for _, i := range s.tasks {
			// Where order is the dependency, a finished task in between is no way past.
			waits[i], holdsUp[i] = true, holdsUp[i] || !p.Declared
		}
	}
	return slices.DeleteFunc(slices.Clone(open), func(t Task) bool { return waits[byKey[t.Key]] })
}

// Waves groups the open tasks so that each needs only done tasks and earlier
// waves: those in one wave could run side by side. Tasks held up by a cycle are left out.
func (p *Plan) Waves() [][]Task {
	var waves [][]Task
	wave := make([]int, len(p.Tasks)) // from 1; 0 is not placed
	unplaced := func(j int) bool { return p.Tasks[j].Status == Open && wave[j] == 0 }
	for _, s := range p.stages(false) {
		if slices.ContainsFunc(s.needed, unplaced) {
			continue
		}
		n := 0
		for _, j := range s.needed {
			n = max(n, wave[j])
		}
		for _, i := range s.tasks {
			if p.Tasks[i].Status != Open {
				continue
			}
			if n == len(waves) {
				waves = append(waves, nil)
			}
			waves[n], wave[i] = append(waves[n], p.Tasks[i]), n+1
		}
	}
	return waves
}

// Chains returns, by the key of each open task, the length of the longest chain
// of open tasks that starts with it.
func (p *Plan) Chains(independent bool) map[string]int {
	chains := make(map[string]int, len(p.Tasks))
	after := make([]int, len(p.Tasks))
	for _, s := range slices.Backward(p.stages(independent)) {
		longest := 0
		for _, i := range s.tasks {
			if t := &p.Tasks[i]; t.Status == Open {
				chains[t.Key], longest = after[i]+1, max(longest, after[i]+1)
			}
		}
		for _, j := range s.needed {
			after[j] = max(after[j], longest)
		}
	}
	return chains
}
