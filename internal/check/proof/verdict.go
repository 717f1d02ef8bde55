package proof

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/check/results"
	"ralph/internal/file/excerpt"
)

// reruns is how often a test has to pass before its failure is put down to chance.
const reruns = 3

// whole stands for a check that fails, and not through a test of its own.
var whole results.Test

// A fault is what a run of a check holds against the work.
type fault struct {
	// tests is empty if there is nothing.
	tests []results.Test
	// text is for [check.Result.Fault], and output, if set, replaces the check's.
	text, output string
	// certain is set if no rerun could excuse it.
	certain bool
}

func (t *trial) tolerates(r *run) bool { return slices.Contains(t.Tolerated, r.Label()) }

func (t *trial) verdict(ctx context.Context, r *run) (Verdict, error) {
	var f fault
	var err error
	switch {
	case t.Lenient && t.tolerates(r):
	case !t.hasWork():
		f, err = t.survey(ctx, r)
	default:
		f, err = t.examine(ctx, r)
	}
	v := Verdict{Result: r.work.Result}
	if len(f.tests) > 0 {
		v.Passed, v.Fault = false, f.text
		if f.output != "" {
			v.Output = f.output
		}
		return v, err
	}
	v.Excused, v.Flaky = !v.Passed, len(r.flaky) > 0
	if v.Passed {
		v.Output = ""
	}
	return v, err
}

// survey judges a check on the branch itself, where one more try tells a flaky check from a red one.
func (t *trial) survey(ctx context.Context, r *run) (fault, error) {
	first := r.work
	if first.Passed || t.tolerates(r) {
		return fault{}, nil
	}
	if !first.TimedOut {
		if err := t.rerun(ctx, r); err != nil {
			return fault{}, err
		}
	}
	if !r.work.Passed {
		return fault{tests: []results.Test{whole}}, nil
	}
	r.flaky = failures(first)
	return fault{}, nil
}

// failures returns the tests through which a check failed, or else the whole.
func failures(o check.Outcome) []results.Test {
	if failed := o.Tests.With(results.Failed); len(failed) > 0 {
		return failed
	}
	return []results.Test{whole}
}

// rerun replaces r.work with one more run, from the clean tree.
func (t *trial) rerun(ctx context.Context, r *run) error {
	again, err := t.runOn(ctx, t.Work.Commit, "once more", r)
	if err != nil {
		return err
	}
	again.Duration += r.work.Duration
	r.work = again
	return nil
}

// examine judges a check on the work.
func (t *trial) examine(ctx context.Context, r *run) (fault, error) {
	if r.base = t.store.baseline(r.Check, t.Base.Key); r.base == nil && !t.needsBaseline(r) {
		r.base = &check.Outcome{Result: check.Result{Passed: true}, Tests: &results.Set{}}
	}
	if err := t.baseline(ctx, r); err != nil {
		return fault{}, err
	}
	f := t.blame(r)
	if len(f.tests) == 0 || f.certain {
		return f, nil
	}
	return t.retry(ctx, r, f)
}

// needsBaseline reports whether it is worth a run on the base to know it, or
// whether to take it as green.
func (t *trial) needsBaseline(r *run) bool {
	switch byTest := r.hasRunner(); {
	case !r.work.Passed:
		return !r.work.TimedOut && byTest || t.tolerates(r)
	case t.Proven:
		return r.work.Tests.Count(results.Failed) > 0
	default:
		// A check that is new here may be the task's own, and fail without the work.
		return byTest || !t.store.wasPlain(r.Check) && !slices.Contains(t.Detected, r.Label())
	}
}

// blame returns what r.work shows, and r.base did not.
func (t *trial) blame(r *run) fault {
	now, base := r.work, r.base
	tolerated := t.tolerates(r) && !base.Passed
	if now.TimedOut {
		if tolerated && base.TimedOut {
			return fault{}
		}
		return fault{tests: []results.Test{whole}, certain: true}
	}
	failed := now.Tests.With(results.Failed)
	fresh := slices.DeleteFunc(slices.Clone(failed), func(test results.Test) bool {
		return base.Tests.Status(test) == results.Failed || couldNotRun(*base, test) && !named(t.edits.Added, test)
	})
	switch {
	case len(fresh) > 0:
		return t.testsFail(r, fresh)
	case now.Passed && !t.Undoes && t.lostItsTests(r):
		return fault{tests: []results.Test{whole}, text: "it ran no tests, where it did before", certain: true}
	case now.Passed || tolerated && len(failed) > 0:
		return fault{}
	case len(failed) > 0:
		return t.testsFail(r, failed)
	}
	f := fault{tests: []results.Test{whole}, certain: t.readsEdits(r)}
	if tolerated && len(base.Tests.With(results.Failed)) == 0 {
		added := now.Complaints.Since(base.Complaints)
		if len(added) == 0 {
			return fault{}
		}
		f.text, f.output = "it was red before, and has new complaints", excerpt.Of(strings.Join(added, "\n"), 8<<10)
	}
	return f
}

// couldNotRun reports whether a run failed before it came to a test.
func couldNotRun(o check.Outcome, test results.Test) bool {
	return o.Tests.Status(test) == results.Absent && (o.Tests.Broken(test.Suite) || !o.Passed && o.Tests.Empty())
}

// testsFail blames tests. One that the work added or changed is never taken for flaky.
func (t *trial) testsFail(r *run, tests []results.Test) fault {
	list := listTests(tests)
	f := fault{tests: tests, text: list.brief() + " failed"}
	f.certain = slices.ContainsFunc(tests, func(test results.Test) bool {
		return test.Name == "" && t.readsEdits(r) || test.Name != "" && t.touched(r, test)
	})
	return f
}

// touched reports whether the work added or changed a test.
func (t *trial) touched(r *run, test results.Test) bool {
	return r.base.Tests.Status(test) == results.Absent || named(t.edits.Changed, test)
}

// lostItsTests reports whether a check ran tests on the base and now runs none.
// Work that changes the check may have brought a runner that gives no results;
// that is for the reviewer whom the guard calls.
func (t *trial) lostItsTests(r *run) bool {
	ran := func(s *results.Set) bool { return s.Count(results.Passed)+s.Count(results.Failed) > 0 }
	now := r.work.Tests
	if ran(now) || !ran(r.base.Tests) || now.Problem != "" {
		return false
	}
	return len(now.Runners) > 0 || !slices.ContainsFunc(guard.Inspect(t.Diff, []check.Check{r.Check}, t.Read),
		func(f guard.Finding) bool { return f.Kind == guard.ChangedCheck })
}

// retry finds out whether a fault is flaky: it goes away in every rerun, or in
// one if it is also seen without the work. It returns the fault that stands.
func (t *trial) retry(ctx context.Context, r *run, f fault) (fault, error) {
	known := t.store.flaky(r.Check)
	unexplained := func(tests []results.Test) []results.Test {
		return slices.DeleteFunc(slices.Clone(tests), func(test results.Test) bool { return slices.Contains(known, test) })
	}
	suspects, red := f.tests, r.work
	var clean []check.Outcome
	for range reruns {
		if err := t.rerun(ctx, r); err != nil {
			return fault{}, err
		}
		again := t.blame(r)
		switch {
		case len(again.tests) == 0:
			clean = append(clean, r.work)
		case again.certain || len(clean) == 0 && len(unexplained(again.tests)) > 0:
			return again, nil
		default:
			f, red, suspects = again, r.work, append(suspects, again.tests...)
		}
		if len(clean) > 0 && len(unexplained(suspects)) == 0 {
			break
		}
	}
	excused := len(clean) == reruns || len(clean) > 0 && len(unexplained(suspects)) == 0
	if !excused && len(clean) > 0 {
		var err error
		if excused, err = t.failWithout(ctx, r, unexplained(suspects)); err != nil {
			return fault{}, err
		}
	}
	spent := r.work.Duration
	if excused {
		r.work, r.flaky, f = clean[len(clean)-1], suspects, fault{}
	} else {
		r.work = red
	}
	r.work.Duration = spent
	return f, nil
}

// failWithout reports whether each of the tests can be seen to fail on the base.
func (t *trial) failWithout(ctx context.Context, r *run, tests []results.Test) (bool, error) {
	for range reruns {
		o, err := t.runOn(ctx, t.Base.Commit, "without the work", r)
		if err != nil {
			return false, err
		}
		tests = slices.DeleteFunc(tests, func(test results.Test) bool {
			return o.Tests.Status(test) == results.Failed || test == whole && !o.Passed && r.base.Passed
		})
		if len(tests) == 0 {
			return true, nil
		}
	}
	return false, nil
}
