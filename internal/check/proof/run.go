package proof

import (
	"slices"

	"ralph/internal/check"
	"ralph/internal/check/results"
	"ralph/internal/lazy"
)

// A run is one check within a trial.
type run struct {
	check.Check
	index int
	work  check.Outcome
	base  *check.Outcome // nil until it is needed
	flaky []results.Test // the zero Test stands for the whole check
}

// What a check does that starts no known runner can only be told from its command.
var (
	lints = lazy.Compile(`(?i)^[^&|;]*\b(vet|\w*lint|staticcheck|\w*fmt|format|prettier|biome|clippy|` +
		`ruff|flake8|mypy|pyright|black|shellcheck|type-?check|check.types|noEmit)\b[^&|;]*$`)
	builds   = lazy.Compile(`\b(build|compile|generate|install|package|tsc)\b`)
	verifies = lazy.Compile(`(?i)test|spec|check|verify|e2e`)
)

func (r *run) hasRunner() bool { return len(r.work.Tests.Runners) > 0 }

func (r *run) isLinter() bool { return !r.hasRunner() && lints().MatchString(r.Run) }

// runsNoTests reports whether the check only lints or builds.
func (r *run) runsNoTests() bool {
	return r.isLinter() || !r.hasRunner() && builds().MatchString(r.Run) && !verifies().MatchString(r.Run)
}

// mayBuild reports whether later checks may need what this one writes.
func (r *run) mayBuild() bool {
	return !r.isLinter() && (!r.hasRunner() || builds().MatchString(r.Run))
}

// covers reports whether a file is in the folder where the check runs.
func (r *run) covers(name string) bool { return check.Covers([]string{r.Dir}, name) }

// reports reports whether the check gives results for the tests in a file.
func (r *run) reports(name string) bool {
	runners := r.work.Tests.Runners
	return r.covers(name) && (slices.Contains(runners, runnerOf(name)) || slices.Contains(runners, results.JUnit))
}

// showsTitles reports whether the check's results may name a test otherwise than its source does.
func (r *run) showsTitles() bool {
	return r.Report != "" || slices.Contains(r.work.Tests.Runners, results.JVM)
}

// arrivals returns the tests that have a result only with the work.
func (r *run) arrivals() []results.Test {
	var arrived []results.Test
	for test := range r.work.Tests.All() {
		if test.Name != "" && r.base.Tests.Status(test) == results.Absent {
			arrived = append(arrived, test)
		}
	}
	return arrived
}

func (r *run) failedBefore(test results.Test) bool {
	return r.base.Tests.Status(test) == results.Failed
}
