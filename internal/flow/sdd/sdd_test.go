package sdd

import (
	"encoding/json"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/step"
)

func TestVerdictIn(t *testing.T) {
	for text, want := range map[string]step.Verdict{
		"---\nreview_status: PASSED\n---":                                                         step.Approved,
		"---\nReview_Status: \"failed\"  # see below\n---":                                        step.NeedsChanges,
		"**Review Status**: needs_fix":                                                            step.NeedsChanges,
		"- **Review Status:** partial":                                                            step.NeedsChanges,
		"**Verdict**: ✅ **APPROVED**":                                                             step.Approved,
		"Verdict: APPROVED - with two small notes":                                                step.Approved,
		"**评审状态**: `passed`":                                                                      step.Approved,
		"**状态**：未通过":                                                                              step.NeedsChanges,
		"review_status: PASSED\n\n### Lint\nStatus: failed":                                       step.Approved,
		"Verdict: approved\nVerdict: rejected":                                                    step.NeedsChanges,
		"**Review Status**: passed|needs_fix|partial|escalate":                                    step.NoVerdict,
		"review_status: <PASSED or FAILED>":                                                       step.NoVerdict,
		"Verdict: not approved":                                                                   step.NeedsChanges,
		"# Review\n**Status**: Approved\n## Lint\nStatus: failed":                                 step.Approved,
		"# Review\n## Lint\nStatus: failed\n## Summary\nStatus: passed":                           step.Approved,
		"## Verdict\n\n✅ Approved":                                                                step.Approved,
		"| Review Status | passed |":                                                              step.Approved,
		"review_status: PASSED\nStatus: implemented\n## Verdict\nThe work meets every criterion.": step.Approved,
		"review_status: PASSED\n**Verdict**: REJECTED":                                            step.NeedsChanges,
		"Status: FAILED\n### AC1\nVerdict: passed":                                                step.NeedsChanges,
		"Status: on hold\n### AC1\nResult: passed":                                                step.NoVerdict,
		"This is far from done.\n### AC1\nVerdict: passed":                                        step.NoVerdict,
		"Verdict: I would wait with this one\nStatus: passed":                                     step.NoVerdict,
		"## Verdict\n- [ ] Approved\n- [x] Needs changes":                                         step.NoVerdict,
		"Verdict: approved - once the crash is mended":                                            step.NoVerdict,
		"Verdict: approved with a crash left to mend":                                             step.NoVerdict,
		"Status: Approved\n## Conclusion\nThe old files can go.":                                  step.Approved,
		"> review_status: PASSED":                                                                 step.NoVerdict,
		"It passed my first look, but the status is not clear.":                                   step.NoVerdict,
	} {
		if got := verdictIn(text); got != want {
			t.Errorf("verdictIn(%q) = %q, want %q", text, got, want)
		}
	}
}

// The figures are those in docs/flows/sdd.md.
func TestScore(t *testing.T) {
	changed := step.Work{Snapshot: step.Snapshot{Base: "a", Commit: "b"}}
	weakened := changed
	weakened.Findings = make([]guard.Finding, 2)
	green := []step.Checked{{Result: check.Result{Passed: true}}}
	for name, tt := range map[string]struct {
		work   step.Work
		checks []step.Checked
		review string
		want   float64
	}{
		"all is well":        {changed, green, "1. met: a\n- **PASS** two", 10},
		"no checks":          {changed, nil, "", 8.75},
		"a flaky check":      {changed, []step.Checked{{Result: check.Result{Passed: true, Flaky: true}}}, "", 8.75},
		"half are in doubt":  {changed, green, "1. met: a\n2. cannot tell: b", 8.5},
		"all are in doubt":   {changed, green, "1. cannot tell: a\n2. cannot tell: b", 7},
		"a critical issue":   {changed, green, "critical_issues: 1", 9.25},
		"two tests weakened": {weakened, green, "", 9.25},
		"no work":            {step.Work{}, green, "PASS one", 4},
	} {
		checked := &journal.Step{Result: step.Result{Checks: tt.checks}}
		checked.Step.Name = step.Verify
		review := &journal.Step{
			Before: tt.work,
			Result: step.Result{Result: agent.Result{Outcome: agent.Finished}, Files: map[string]string{"r.md": tt.review}},
		}
		review.Step.Outputs = []string{"r.md"}
		review.Result.Criteria = step.CriteriaIn([]string{"one", "two"}, tt.review)
		got := (&Flow{}).score("T", flow.Steps{checked, review}, review)
		if written, err := readScore(string(got.file)); err != nil || got.overall != tt.want || written.overall != tt.want {
			t.Errorf("%s: scores %v, and its file %v (%v); want %v", name, got.overall, written.overall, err, tt.want)
		}
	}
}

func TestMergeRemovesNothing(t *testing.T) {
	const (
		base  = `{"big": 12345678901234567890, "list": ["a"], "provides": [{"task_id": "1", "file": "f", "type": "x"}], "apis": {"internal": [{"id": "i", "path": "/"}]}}`
		newer = `{"big": null, "list": ["b", "a"], "provides": [{"task_id": "2", "file": "f"}, {"file": "f", "task_id": "1", "symbols": ["S"]}], "apis": {"internal": [{"id": "i", "path": "/v2"}]}}`
		want  = `{"apis":{"internal":[{"id":"i","path":"/v2"}]},"big":12345678901234567890,"list":["a","b"],"provides":[{"file":"f","symbols":["S"],"task_id":"1","type":"x"},{"task_id":"2","file":"f"}]}`
	)
	if got := merge(json.RawMessage(base), json.RawMessage(newer)); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
