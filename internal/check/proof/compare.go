package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/check/guard"
	"ralph/internal/check/results"
)

// maxFindings is how many findings the evidence holds; one more counts the rest.
const maxFindings = 30

// evidence compares the results with the baseline's, and makes the experiments.
func (t *trial) evidence(ctx context.Context) (*Evidence, error) {
	e := &Evidence{Index: IndexOf(t.ranNames)}
	findings := t.neverRun()
	for _, r := range t.runs {
		e.count(r)
		findings = slices.Concat(findings, t.newlySkipped(r), t.gone(r))
	}
	if err := t.newTestsOnOldCode(ctx, e); err != nil {
		return nil, err
	}
	changed, err := t.oldTestsOnNewCode(ctx)
	if err != nil {
		return nil, err
	}
	if e.Findings = guard.Condense(append(findings, changed...)); len(e.Findings) > maxFindings {
		last := e.Findings[maxFindings]
		last.Detail = fmt.Sprintf("and %d more, here and in other files", len(e.Findings)-maxFindings)
		e.Findings = append(e.Findings[:maxFindings:maxFindings], last)
	}
	if e.Tested() {
		e.Gap = ""
	} else if e.Gap == "" {
		e.Gap = t.gap(e)
	}
	return e, nil
}

func (t *trial) ranNames(yield func(string) bool) {
	for _, r := range t.runs {
		for test, status := range r.work.Tests.All() {
			if status.Ran() && !yield(test.String()) {
				return
			}
		}
	}
}

func (e *Evidence) count(r *run) {
	tests := r.work.Tests
	e.Passed += tests.Count(results.Passed)
	e.Failed += tests.Count(results.Failed)
	e.Skipped += tests.Count(results.Skipped)
	switch {
	case tests.Problem != "":
		e.ByExitCode.add("`" + r.Label() + "` (" + tests.Problem + ")")
	case tests.Empty() && !r.runsNoTests():
		e.ByExitCode.add("`" + r.Label() + "`")
	}
	if slices.Contains(r.flaky, whole) {
		e.Flaky.add("the check `" + r.Label() + "`")
	}
	e.Flaky.addTests(slices.DeleteFunc(slices.Clone(r.flaky), func(test results.Test) bool { return test == whole }))
}

// gap says why no test is known to fail without the work.
func (t *trial) gap(e *Evidence) string {
	switch {
	case len(t.runs) == 0:
		return "no check ran"
	case len(t.edits.Inline) > 0:
		return "its tests share a file with the code, so they could not be tried on the old code"
	case len(t.edits.Files) == 0:
		return "it adds and changes no test"
	case t.onlyTestsChanged():
		return "it changes nothing but tests"
	case e.Indifferent.Len() > 0 || !e.ByTest():
		return "its tests pass on the old code too"
	}
	return "no test that it adds or changes was run"
}

// neverRun reports the new tests of which no runner says a word, though one reports on their language.
func (t *trial) neverRun() []guard.Finding {
	unseen := slices.DeleteFunc(slices.Clone(t.edits.Added), func(d guard.Declared) bool {
		optional := runnerOf(d.Path) == results.Go && strings.HasPrefix(d.Name, "Example") // runs only if it has an output
		return optional || runnerOf(d.Path) == "" || !slices.ContainsFunc(t.runs, func(r *run) bool {
			return r.reports(d.Path) && r.work.Tests.Problem == ""
		})
	})
	for _, r := range t.runs {
		if len(unseen) == 0 {
			break
		}
		arrived := r.arrivals()
		allThere := r.showsTitles() && len(arrived) >= len(t.edits.Added)
		unseen = slices.DeleteFunc(unseen, func(d guard.Declared) bool {
			isIt := func(test results.Test) bool { return declares(d, test) }
			return allThere && r.reports(d.Path) || slices.ContainsFunc(arrived, isIt)
		})
	}
	var findings []guard.Finding
	for _, d := range unseen {
		detail := d.Name + " is new, and no check ran it"
		findings = append(findings, guard.Finding{Kind: guard.UnrunTest, Path: d.Path, Detail: detail})
	}
	return findings
}

// newlySkipped reports the tests that are skipped, and were not on the base, under this suite or another.
func (t *trial) newlySkipped(r *run) []guard.Finding {
	before := map[string]bool{}
	for _, test := range r.base.Tests.With(results.Skipped) {
		before[test.Name] = true
	}
	var findings []guard.Finding
	for _, test := range r.work.Tests.With(results.Skipped) {
		was := r.base.Tests.Status(test)
		moved := was == results.Absent && before[test.Name]
		unknown := couldNotRun(*r.base, test) && !named(t.edits.Added, test)
		if was == results.Skipped || moved || unknown {
			continue
		}
		findings = append(findings, guard.Finding{
			Kind: guard.SkippedTest, Path: t.pathOf(r, test, slices.Concat(t.edits.Added, t.edits.Changed)),
			Detail: label(test) + " was skipped when the tests ran",
		})
	}
	return findings
}

// gone reports the tests that ran on the base and have no result now. One that
// moved or was renamed is still there, and so is one whose name is made up as
// it runs, if another has taken its place.
func (t *trial) gone(r *run) []guard.Finding {
	var missing []results.Test
	for test, status := range r.base.Tests.All() {
		if test.Name != "" && status.Ran() && r.work.Tests.Status(test) == results.Absent {
			missing = append(missing, test)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	byName, byGroup := map[string]int{}, map[results.Test]int{}
	for _, test := range r.arrivals() {
		byName[test.Name]++
	}
	missing = slices.DeleteFunc(missing, func(test results.Test) bool {
		names := []string{test.Name}
		for old, now := range t.edits.Renamed {
			names = append(names, strings.Replace(test.Name, old, now, 1))
		}
		i := slices.IndexFunc(names, func(name string) bool { return byName[name] > 0 })
		if i >= 0 {
			byName[names[i]]--
		}
		return i >= 0
	})
	for _, test := range r.arrivals() {
		if byName[test.Name] > 0 && !named(t.edits.Added, test) {
			byGroup[groupOf(test)]++
		}
	}
	var findings []guard.Finding
	for _, test := range leaves(missing) {
		if byGroup[groupOf(test)]--; byGroup[groupOf(test)] < 0 {
			findings = append(findings, guard.Finding{
				Kind: guard.RemovedTest, Path: t.pathOf(r, test, t.edits.Rewritten),
				Detail: test.Name + " ran before, and no longer does",
			})
		}
	}
	return findings
}

// groupOf returns the Go test that a subtest is in, and for any other test its suite.
func groupOf(test results.Test) results.Test {
	top, _, nested := strings.Cut(test.Name, "/")
	if !nested || !strings.HasPrefix(top, "Test") && !strings.HasPrefix(top, "Fuzz") || strings.Contains(top, ":") {
		top = ""
	}
	return results.Test{Suite: test.Suite, Name: top}
}
