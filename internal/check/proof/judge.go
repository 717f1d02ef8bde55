package proof

import (
	"context"
	"regexp"
	"slices"

	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/check/results"
)

// A Room is where checks run: a folder that holds exactly one tree.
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

	// Tolerated names the checks that may stay as red as they are on the base.
	Tolerated []string
	// Lenient lets those fail in any way, as they must for a run that works its way to green.
	Lenient bool
	// Proven is set for work whose evidence is known, and that has only moved to a newer base.
	Proven bool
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

// A run is one check within a trial.
type run struct {
	check.Check
	index int
	work  check.Outcome
	base  *check.Outcome // nil until it is needed
	flaky []results.Test // the zero Test stands for the whole check
}

func (t *trial) hasWork() bool { return t.Work.Commit != t.Base.Commit }

func (t *trial) concerns(c check.Check) bool { return !t.hasWork() || c.Concerns(t.Changed) }

func (t *trial) runAll(ctx context.Context) error {
	for _, c := range t.Checks {
		if !t.concerns(c) {
			continue
		}
		if len(t.runs) == 0 {
			if err := t.room.Show(ctx, t.Work.Commit, ""); err != nil {
				return err
			}
		}
		outcome, err := t.room.Run(ctx, c, nil)
		if err != nil {
			return err
		}
		t.runs = append(t.runs, &run{Check: c, index: len(t.runs), work: outcome})
	}
	return nil
}

// onlyReads matches checks that run no tests and build nothing for others.
var onlyReads = regexp.MustCompile(`(?i)^(cd .* && )?[^&|;]*\b(vet|\w*lint|staticcheck|\w*fmt|format|prettier|biome|clippy|` +
	`ruff|flake8|mypy|pyright|black|shellcheck|type-?check|check.types|noEmit)\b[^&|;]*$`)

func (r *run) isLinter() bool { return len(r.work.Tests.Runners) == 0 && onlyReads.MatchString(r.Run) }

// mayBuild reports whether later checks may need what this one writes.
func (r *run) mayBuild() bool {
	return !r.isLinter() && (len(r.work.Tests.Runners) == 0 || builds.MatchString(r.Run))
}

var builds = regexp.MustCompile(`\b(build|compile|generate|install|package|make)\b`)

// runOn runs c, which is r's check or a variant of it, on a commit that it has
// not run on since that was shown. Earlier checks that may build what it needs go first.
func (t *trial) runOn(ctx context.Context, commit, why string, r *run, c check.Check, only []results.Test) (check.Outcome, error) {
	if t.shown != commit || t.next > r.index {
		if err := t.room.Show(ctx, commit, why); err != nil {
			return check.Outcome{}, err
		}
		t.shown, t.next = commit, 0
	}
	for _, earlier := range t.runs[t.next:r.index] {
		if !earlier.mayBuild() {
			continue
		}
		if _, err := t.room.Run(ctx, earlier.Check, nil); err != nil {
			return check.Outcome{}, err
		}
	}
	t.next = r.index + 1
	return t.room.Run(ctx, c, only)
}

// baseline makes sure of r.base: what the check shows without the work.
func (t *trial) baseline(ctx context.Context, r *run) error {
	if r.base == nil {
		r.base = t.store.baseline(r.Check, t.Base.Key)
	}
	if r.base != nil {
		return nil
	}
	outcome, err := t.runOn(ctx, t.Base.Commit, "without the work", r, r.Check, nil)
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
