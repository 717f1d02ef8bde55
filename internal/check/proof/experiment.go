package proof

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/check/results"
)

// maxNarrowed is the most tests that are picked out by name. Past it, all are run.
const maxNarrowed = 200

// readsEdits reports whether the work's changes to the tests can bear on a check.
func (t *trial) readsEdits(r *run) bool {
	files := slices.Concat(t.edits.Files, t.edits.Inline)
	if r.hasRunner() {
		return slices.ContainsFunc(files, func(name string) bool { return r.reports(name) || r.covers(name) && isData(name) })
	}
	// What it runs is unknown. It is taken to run the tests that no other check accounts for.
	rest := slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		return slices.ContainsFunc(t.runs, func(other *run) bool { return other.reports(name) })
	})
	if len(rest) < len(files) {
		rest = slices.DeleteFunc(rest, isData)
	}
	return !r.runsNoTests() && slices.ContainsFunc(rest, r.covers)
}

func isData(name string) bool {
	return runnerOf(name) == "" && !slices.Contains([]string{".sh", ".bash", ".bats"}, path.Ext(name))
}

// onlyTestsChanged reports whether the work leaves the product as it is.
func (t *trial) onlyTestsChanged() bool {
	return !slices.ContainsFunc(t.Changed, func(name string) bool { return !guard.ForTests(name) })
}

// An experiment is one side's tests on the other side's code.
type experiment struct {
	*trial
	code, tests Code
	why         string
	commit      string // made when first needed
}

// run runs a check there. If the tests that matter can be picked out, it tries those alone first.
func (x *experiment) run(ctx context.Context, r *run, only []results.Test) (check.Outcome, error) {
	if x.commit == "" {
		var err error
		if x.commit, err = x.room.Overlay(ctx, x.code.Commit, x.tests.Commit, x.edits.Files); err != nil {
			return check.Outcome{}, fmt.Errorf("put %s: %w", x.why, err)
		}
	}
	// A test for a hang does hang on the old code.
	bounded := r.Check
	if limit := 5*r.work.Duration + 2*time.Minute; bounded.Timeout == 0 || limit < bounded.Timeout {
		bounded.Timeout = limit.Round(time.Second)
	}
	if len(only) > maxNarrowed {
		only = nil
	}
	if err := x.prepare(ctx, x.commit, x.why, r.index); err != nil {
		return check.Outcome{}, err
	}
	o, err := x.room.Run(ctx, bounded, only)
	seen := func(test results.Test) bool { return o.Tests.Status(test) != results.Absent || couldNotRun(o, test) }
	if err != nil || len(only) == 0 || o.TimedOut || slices.ContainsFunc(only, seen) {
		return o, err
	}
	return x.room.Run(ctx, bounded, nil)
}

// newTestsOnOldCode finds the tests that fail without the work.
func (t *trial) newTestsOnOldCode(ctx context.Context, e *Evidence) error {
	x := experiment{trial: t, code: t.Base, tests: t.Work, why: "the work's tests on the old code"}
	for _, r := range t.runs {
		own, others := t.candidates(r)
		if !t.readsEdits(r) || len(t.edits.Files) == 0 {
			t.weigh(e, r, *r.base, nil, others)
			continue
		}
		byTest := !r.work.Tests.Empty()
		switch {
		case t.onlyTestsChanged():
			e.Indifferent.addTests(own)
			continue
		case byTest && len(own) == 0 && !t.edits.SharedChanged:
			t.weigh(e, r, *r.base, nil, others)
			continue
		}
		only := own
		if t.edits.SharedChanged || slices.ContainsFunc(others, r.failedBefore) {
			only = nil
		}
		o, err := x.run(ctx, r, only)
		if err != nil {
			return err
		}
		if o.TimedOut {
			e.Gap = "its tests ran out of time on the old code"
		}
		t.weigh(e, r, o, own, others)
	}
	return nil
}

// candidates returns the tests that pass steadily with the work: those that it
// added or changed, and the others. Tests that share a file with the code cannot
// be put on the old code, and are left out.
func (t *trial) candidates(r *run) (own, others []results.Test) {
	flaky := t.store.flaky(r.Check)
	inline := slices.DeleteFunc(slices.Concat(t.edits.Added, t.edits.Changed), func(d guard.Declared) bool {
		return !slices.Contains(t.edits.Inline, d.Path)
	})
	for _, test := range r.work.Tests.With(results.Passed) {
		switch {
		case slices.Contains(flaky, test) || named(inline, test):
		case named(t.edits.Changed, test), r.base.Tests.Status(test) == results.Absent && !couldNotRun(*r.base, test),
			couldNotRun(*r.base, test) && named(t.edits.Added, test):
			own = append(own, test)
		default:
			others = append(others, test)
		}
	}
	return own, others
}

// weigh adds what a run without the work shows of the candidates.
func (t *trial) weigh(e *Evidence, r *run, without check.Outcome, own, others []results.Test) {
	var failing, unbuilt, indifferent []results.Test
	for i, test := range slices.Concat(own, others) {
		switch status := without.Tests.Status(test); {
		case status == results.Failed:
			failing = append(failing, test)
		case status == results.Passed && i < len(own):
			indifferent = append(indifferent, test)
		case !without.TimedOut && couldNotRun(without, test) && (i < len(own) || couldNotRun(*r.base, test)):
			unbuilt = append(unbuilt, test)
		}
	}
	e.Failing.addTests(failing)
	e.Unbuilt.addTests(unbuilt)
	e.Indifferent.addTests(indifferent)
	if r.work.Tests.Empty() && r.work.Passed && !without.Passed && !without.TimedOut && t.isWitness(r) {
		e.Failing.add("the check `" + r.Label() + "`")
	}
}

// isWitness reports whether a check without results by test counts as one test.
// One that runs none does only if it was the task to turn it green.
func (t *trial) isWitness(r *run) bool {
	steady := !slices.Contains(t.store.flaky(r.Check), whole)
	return steady && !slices.Contains(t.Detected, r.Label()) && (!r.runsNoTests() || !r.base.Passed)
}

// oldTestsOnNewCode finds the expectations that the work changed.
func (t *trial) oldTestsOnNewCode(ctx context.Context) ([]guard.Finding, error) {
	rewritten := slices.DeleteFunc(slices.Clone(t.edits.Rewritten), func(d guard.Declared) bool {
		return !guard.ForTests(d.Path)
	})
	if len(rewritten) == 0 && !t.edits.SharedRewritten {
		return nil, nil
	}
	x := experiment{trial: t, code: t.Work, tests: t.Base, why: "the old tests on the work's code"}
	var findings []guard.Finding
	for _, r := range t.runs {
		if !t.readsEdits(r) {
			continue
		}
		o := *r.base
		if !t.onlyTestsChanged() {
			var only []results.Test
			for test, status := range r.base.Tests.All() {
				if !t.edits.SharedRewritten && status.Ran() && named(rewritten, test) {
					only = append(only, test)
				}
			}
			var err error
			if o, err = x.run(ctx, r, only); err != nil {
				return nil, err
			}
		}
		findings = append(findings, t.expectations(r, o, rewritten)...)
	}
	return findings, nil
}

// expectations reports what fails in its old form on the new code, and does not as the work has it.
func (t *trial) expectations(r *run, old check.Outcome, rewritten []guard.Declared) []guard.Finding {
	var findings []guard.Finding
	failed, flaky := old.Tests.With(results.Failed), t.store.flaky(r.Check)
	for _, test := range leaves(failed) {
		if r.work.Tests.Status(test) == results.Failed || slices.Contains(flaky, test) {
			continue
		}
		detail := test.Name + " fails on the new code in its old form"
		if test.Name == "" {
			detail = "the old tests of " + test.Suite + " do not compile or import with the new code"
		}
		where := t.pathOf(r, test, rewritten)
		findings = append(findings, guard.Finding{Kind: guard.ChangedExpectation, Path: where, Detail: detail})
	}
	if len(failed) > 0 || old.Passed || !r.work.Passed && !old.TimedOut {
		return findings
	}
	f := guard.Finding{Kind: guard.ChangedExpectation, Path: t.edits.Files[0]}
	var names []string
	for _, d := range rewritten {
		f.Path, names = d.Path, append(names, d.Name)
	}
	f.Detail = fmt.Sprintf("the check %q fails on the new code with the old tests", r.Label())
	if len(names) > 0 {
		f.Detail += ", of which the work changes " + strings.Join(names, ", ")
	}
	return []guard.Finding{f}
}

// pathOf returns the file to which a finding about a test points: the one that declares it, if that is known.
func (t *trial) pathOf(r *run, test results.Test, declared []guard.Declared) string {
	if i := slices.IndexFunc(declared, func(d guard.Declared) bool { return declares(d, test) }); i >= 0 {
		return declared[i].Path
	}
	if runnerOf(test.Suite) != "" {
		return path.Join(r.Dir, test.Suite)
	}
	if test.Suite == "" {
		return r.Label()
	}
	return test.Suite
}
