package plan

import (
	"fmt"
	"slices"
)

// Reconciled is what remains of an agent's edits to the plan.
type Reconciled struct {
	// Plan is the true plan with the edits an agent may make: the notes of its
	// own task, and new tasks.
	Plan *Plan
	// Claimed says the agent marked its own task done. The mark is not in Plan.
	Claimed bool
	// Added holds the ids of the new tasks, which are all open.
	Added []string
	// Reverted has a sentence for each kind of edit that was undone.
	Reverted []string
}

// Reconcile judges what an agent did to the plan. p is the true plan now, given
// the version the agent got, left what it left of the plan's files, and own the
// key of its task. At most maxAdded new tasks are kept.
func (p *Plan) Reconcile(given *Plan, left Files, own string, maxAdded int) Reconciled {
	r := Reconciled{Plan: p}
	theirs, err := given.Reread(left)
	switch {
	case err != nil:
		r.Reverted = []string{fmt.Sprintf("the agent broke the plan (%v)", err)}
		return r
	case theirs == given:
		return r
	case len(theirs.Tasks) == 0:
		r.Reverted = []string{"the agent emptied the plan"}
		return r
	}
	counterparts, added := match(given, theirs)
	r.compare(given, theirs, counterparts, own)
	if i, ok := given.index().byKey[own]; ok && counterparts[i] >= 0 {
		mine := theirs.Tasks[counterparts[i]]
		r.Claimed = mine.Status == Done && given.Tasks[i].Status != Done
		if mine.Notes != given.Tasks[i].Notes {
			r.keepNotes(own, theirs, counterparts[i])
		}
	}
	if slices.ContainsFunc(counterparts, func(j int) bool { return j >= 0 }) {
		r.adopt(theirs, added, maxAdded)
	}
	return r
}

// ClosedIn returns the id of an open task that a version of the plan's files
// marks done, cancels or drops; or "". A version that cannot be read closes none.
func (p *Plan) ClosedIn(files Files) string {
	theirs, err := p.Reread(files)
	if err != nil || theirs == p {
		return ""
	}
	counterparts, _ := match(p, theirs)
	for i, t := range p.Tasks {
		if j := counterparts[i]; t.Status == Open && (j < 0 || theirs.Tasks[j].Status != Open) {
			return t.ID
		}
	}
	return ""
}

// match returns for each given task its index in theirs, or -1, and the tasks
// that are new in theirs. A task without an id changes key with its title, so a
// new one that stands where a lost one stood is that task, rewritten.
func match(given, theirs *Plan) (counterparts, added []int) {
	counterparts = make([]int, len(given.Tasks))
	matched := make([]bool, len(theirs.Tasks))
	last := -1
	for i, t := range given.Tasks {
		j, ok := theirs.index().byKey[t.Key]
		if !ok && !t.HasID() && last+1 < len(theirs.Tasks) {
			j = last + 1
			_, known := given.index().byKey[theirs.Tasks[j].Key]
			ok = !known && !matched[j]
		}
		counterparts[i] = -1
		if ok {
			counterparts[i], matched[j], last = j, true, j
		}
	}
	for j := range theirs.Tasks {
		if !matched[j] {
			added = append(added, j)
		}
	}
	return counterparts, added
}

func (r *Reconciled) compare(given, theirs *Plan, counterparts []int, own string) {
	var dropped, rewritten, marked, changed, annotated []string
	for i, t := range given.Tasks {
		if counterparts[i] < 0 {
			dropped = append(dropped, t.ID)
			continue
		}
		u := theirs.Tasks[counterparts[i]]
		if !t.same(u) {
			rewritten = append(rewritten, t.ID)
		}
		if t.Key != own && u.Notes != t.Notes {
			annotated = append(annotated, t.ID)
		}
		switch {
		case u.Status == t.Status:
		case u.Status != Done:
			changed = append(changed, t.ID)
		case t.Key != own:
			marked = append(marked, t.ID)
		}
	}
	r.revert("marked other tasks done", marked)
	r.revert("changed the status of tasks", changed)
	r.revert("dropped tasks", dropped)
	r.revert("rewrote tasks", rewritten)
	r.revert("edited the notes of other tasks", annotated)
	if given.Branch != theirs.Branch || !slices.Equal(given.Checks, theirs.Checks) {
		r.Reverted = append(r.Reverted, "the agent changed the plan's branch or checks")
	}
}

func (r *Reconciled) revert(edit string, ids []string) {
	if len(ids) > 0 {
		r.Reverted = append(r.Reverted, fmt.Sprintf("the agent %s (%s)", edit, Few(ids)))
	}
}

func (r *Reconciled) keepNotes(own string, theirs *Plan, j int) {
	source, editable := r.Plan.Source.(JSONSource)
	i, present := r.Plan.index().byKey[own]
	if !editable || !present {
		return
	}
	next, err := r.Plan.Reread(source.CopyNotes(r.Plan, i, theirs, j))
	if err != nil {
		r.revert("wrote notes that do not fit the plan", []string{r.Plan.Tasks[i].ID})
		return
	}
	r.Plan = next
}

func (r *Reconciled) adopt(theirs *Plan, added []int, limit int) {
	var kept []int
	var ids, repeated, excess []string
	for _, j := range added {
		t := theirs.Tasks[j]
		_, taken := r.Plan.Task(t.Key)
		switch {
		case taken || t.HasID() && t.Key != t.ID:
			repeated = append(repeated, t.ID)
		case len(kept) >= limit:
			excess = append(excess, t.ID)
		default:
			kept, ids = append(kept, j), append(ids, t.ID)
		}
	}
	r.revert("added tasks that the plan already has", repeated)
	r.revert("added more tasks than a run allows", excess)
	if len(kept) == 0 {
		return
	}
	next, err := r.Plan.Reread(r.Plan.Source.Adopt(r.Plan, theirs, kept))
	if err != nil || !next.extends(r.Plan, len(kept)) {
		r.revert("added tasks that do not fit the plan", ids)
		return
	}
	for _, t := range next.Tasks {
		if _, old := r.Plan.Task(t.Key); !old {
			r.Added = append(r.Added, t.ID)
		}
	}
	r.Plan = next
}

// extends reports whether p is base plus n open tasks, and as safe to run. New
// tasks must not change the flow, nor lift the order of an undeclared plan.
func (p *Plan) extends(base *Plan, n int) bool {
	if len(p.Tasks) != len(base.Tasks)+n || p.Kind != base.Kind || p.Declared != base.Declared ||
		!slices.Equal(p.Checks, base.Checks) || p.Refusal() != nil && base.Refusal() == nil {
		return false
	}
	for _, t := range p.Tasks {
		old, ok := base.Task(t.Key)
		if !ok {
			old.Status = Open
			n--
		}
		if t.Status != old.Status || ok && t.Body != old.Body && t.Fingerprint() != old.Fingerprint() {
			return false
		}
	}
	return n == 0
}
