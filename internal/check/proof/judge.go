package proof

import (
	"context"
	"slices"

	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/check/results"
)

// A Room is where checks run: a folder that holds exactly one tree. At first that is the work.
type Room interface {
	// Show makes the room hold a commit's tree, and nothing that a check left.
	// why says, for the log, what is run there next.
	Show(ctx context.Context, commit, why string) error
	// Run runs a check on what is shown. What earlier checks added is still
	// there. If only is not empty, the other tests may be left out.
	Run(ctx context.Context, c check.Check, only []results.Test) (check.Outcome, error)
	// Overlay returns a commit that is onto, with the paths as they are in from.
	Overlay(ctx context.Context, onto, from string, paths []string) (string, error)
}

// Code is a state of the repository.
type Code struct {
	Commit string
	// Key is the same for two commits that no check can tell apart. It is part of a file's name.
	Key string
}

// A Case is work to be judged. Where Work is Base, there is none, and the
// checks' results become the baseline.
type Case struct {
	Checks     []check.Check
	Base, Work Code
	// Changed lists the files that differ. Diff and Read are as for [guard.Inspect].
	Changed []string
	Diff    string
	Read    guard.Reader

	// Detected names the checks that came with the work, and so fail without it whatever it does.
	Detected []string
	// Tolerated names the checks that may stay as red as they are on the base.
	Tolerated []string
	// Lenient lets those fail in any way, as they must for a run that works its way to green.
	Lenient bool
	// Proven is set for work whose evidence is known, and that has only moved to a newer base.
	Proven bool
	// Undoes is set for work that takes a task back, and so may take the last tests along.
	Undoes bool
	// Last, if set, is one more check. It runs once the others are green, on the work and what they built.
	Last func(context.Context) (check.Result, error)
}

// A Verdict is what one check says of the work.
type Verdict struct {
	check.Result
	// Excused is set for a check that is red, and no more so than on the base.
	Excused bool
}

// A Judgement is what the checks say of the work.
type Judgement struct {
	// Verdicts has one for each check that concerns the work.
	Verdicts []Verdict
	// Evidence is nil where there is no work, or a check is red.
	Evidence *Evidence
}

// Judge runs the checks on the work, and holds against it the failures that
// are new and not flaky. If there are none, it finds out what the tests show.
func Judge(ctx context.Context, room Room, store Store, c Case) (Judgement, error) {
	t := &trial{Case: c, room: room, store: store, edits: guard.ReadTestEdits(c.Diff)}
	if err := t.runAll(ctx); err != nil {
		return Judgement{}, err
	}
	var j Judgement
	green := true
	for _, r := range t.runs {
		v, err := t.verdict(ctx, r)
		if err != nil {
			return Judgement{}, err
		}
		j.Verdicts, green = append(j.Verdicts, v), green && (v.Passed || v.Excused)
	}
	if green && c.Last != nil {
		result, err := t.runLast(ctx)
		if err != nil {
			return Judgement{}, err
		}
		j.Verdicts, green = append(j.Verdicts, Verdict{Result: result}), result.Passed
	}
	if green || !t.hasWork() {
		t.keepBaselines()
	}
	if !green || !t.hasWork() || t.Proven {
		return j, nil
	}
	var err error
	j.Evidence, err = t.evidence(ctx)
	return j, err
}

// A trial is a case while it is being judged.
type trial struct {
	Case
	room  Room
	store Store
	edits guard.TestEdits
	runs  []*run

	// The room shows this commit, on which the runs before this index have had their turn.
	shown string
	next  int
}

func (t *trial) hasWork() bool { return t.Work.Commit != t.Base.Commit }

func (t *trial) concerns(c check.Check) bool { return !t.hasWork() || c.Concerns(t.Changed) }

func (t *trial) runAll(ctx context.Context) error {
	for _, c := range t.Checks {
		if !t.concerns(c) {
			continue
		}
		outcome, err := t.room.Run(ctx, c, nil)
		if err != nil {
			return err
		}
		t.runs = append(t.runs, &run{Check: c, index: len(t.runs), work: outcome})
	}
	t.shown, t.next = t.Work.Commit, len(t.runs)
	return nil
}

func (t *trial) runLast(ctx context.Context) (check.Result, error) {
	if err := t.prepare(ctx, t.Work.Commit, "the work again", len(t.runs)); err != nil {
		return check.Result{}, err
	}
	return t.Last(ctx)
}

// prepare readies the room for the check with that index. The room shows the
// commit, with what earlier checks may build, and nothing that this or a later one left.
func (t *trial) prepare(ctx context.Context, commit, why string, index int) error {
	if t.shown != commit || t.next > index {
		if err := t.room.Show(ctx, commit, why); err != nil {
			return err
		}
		t.shown, t.next = commit, 0
	}
	for _, earlier := range t.runs[t.next:index] {
		if !earlier.mayBuild() {
			continue
		}
		if _, err := t.room.Run(ctx, earlier.Check, nil); err != nil {
			return err
		}
	}
	t.next = index + 1
	return nil
}

// runOn runs a check once more, on a commit.
func (t *trial) runOn(ctx context.Context, commit, why string, r *run) (check.Outcome, error) {
	if err := t.prepare(ctx, commit, why, r.index); err != nil {
		return check.Outcome{}, err
	}
	return t.room.Run(ctx, r.Check, nil)
}

// baseline makes sure of r.base: what the check shows without the work.
func (t *trial) baseline(ctx context.Context, r *run) error {
	if r.base == nil {
		r.base = t.store.baseline(r.Check, t.Base.Key)
	}
	if r.base != nil {
		return nil
	}
	outcome, err := t.runOn(ctx, t.Base.Commit, "without the work", r)
	if err != nil {
		return err
	}
	r.base = &outcome
	t.store.keepBaseline(r.Check, t.Base.Key, outcome)
	return nil
}

// keepBaselines stores the results on the work, which is the next task's base if it lands.
func (t *trial) keepBaselines() {
	for _, r := range t.runs {
		t.store.keepBaseline(r.Check, t.Work.Key, r.work)
		t.store.keepFlaky(r.Check, r.flaky)
	}
	for _, c := range slices.DeleteFunc(slices.Clone(t.Checks), t.concerns) {
		if old := t.store.baseline(c, t.Base.Key); old != nil {
			t.store.keepBaseline(c, t.Work.Key, *old)
		}
	}
}
