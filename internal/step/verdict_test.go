package step

import "testing"

func TestVerdictIn(t *testing.T) {
	for text, want := range map[string]Verdict{
		"Fine.\nResult: APPROVED\n":                         Approved,
		"## **Result:** approved\r\n":                       Approved,
		"**Result**: ✅ **APPROVED**":                        Approved,
		"**Result**: `NEEDS_CHANGES`":                       NeedsChanges,
		"Result: NEEDS CHANGES\nResult: APPROVED":           NeedsChanges,
		"Result: APPROVED\nResult: NEEDS_CHANGES":           NeedsChanges,
		"Result: APPROVED\n## Notes\nResult: NEEDS_CHANGES": NeedsChanges,
		"Result: works fine\nResult: APPROVED":              Approved,
		"Result: NOT APPROVED":                              NeedsChanges,
		"Result: APPROVED or NEEDS_CHANGES":                 NoVerdict,
		"Result: ~~APPROVED~~":                              NoVerdict,
		"Result: ❌ APPROVED":                                NoVerdict,
		"Result: PASS":                                      NoVerdict,
		"> Result: APPROVED":                                NoVerdict,
		"I would not write Result: APPROVED there.":         NoVerdict,
	} {
		if got := VerdictIn(text); got != want {
			t.Errorf("VerdictIn(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWhatStandsAgainstAnApproval(t *testing.T) {
	for text, want := range map[string]Verdict{
		"**Verdict**: NOT APPROVED":           NeedsChanges,
		"**Verdict**: ❌ REQUEST CHANGES":      NeedsChanges,
		"**Review Status**: BLOCKED":          NeedsChanges,
		"**Overall Status**: FAILED (2 of 3)": NeedsChanges,
		"review_status: CHANGES_REQUESTED":    NeedsChanges,
		"## Verdict\r\n\r\nNEEDS_CHANGES":     NeedsChanges,
		"| Review Status | needs_fix |":       NeedsChanges,

		"- Result: rejected (401), as required":                        Approved,
		"Result: FAILED (as expected)":                                 Approved,
		"| status | failed |":                                          Approved,
		"**Verdict:** Changes requested last time have all been made.": Approved,
		"## Last time\nResult: NEEDS_CHANGES (attempt 1), all mended":  Approved,
		"## Conclusion\nFail-fast validation is in place.":             Approved,
		"```\nDecision: rejected\n```":                                 Approved,
		"**Verdict:** Ready to merge":                                  Approved,
		"Result: all green":                                            Approved,
		"> Verdict: rejected":                                          Approved,
	} {
		for form, got := range map[string]Verdict{
			"above it":    VerdictIn(text + "\n\nResult: APPROVED\nThank you."),
			"in a file":   VerdictIn("Result: APPROVED", text),
			"in a report": VerdictInReport("Result: APPROVED", text),
		} {
			if got != want {
				t.Errorf("%q %s: got %q, want %q", text, form, got, want)
			}
		}
	}
}

func TestACriterionDoesNotApproveAReport(t *testing.T) {
	for text, want := range map[string]Verdict{
		"**Verdict**: NOT APPROVED":                                   NeedsChanges,
		"## Criteria\n## 5. Final verdict\n**Rejected.** It crashes.": NeedsChanges,
		"**Result:**\nfailed":                                         NeedsChanges,
		"Result: NEEDS_CHANGES because it crashes":                    NeedsChanges,
		"Recommendation: do not merge this yet":                       NeedsChanges,
		"Result: INCONCLUSIVE":                                        NoVerdict,
		"## Verdict\nOn hold":                                         NoVerdict,
		"| Verdict | undecided |":                                     NoVerdict,
		"Verdict: approved, but":                                      NoVerdict,
		"**Review Status**: PASSED (3/3 criteria)":                    Approved,
		"**Review Status**: PASSED - no critical or major issues":     Approved,
		"review_status: PASSED\n## Verdict\nAll criteria met.":        Approved,
		"review_status: PASSED\n## Conclusion\nFail-fast works.":      Approved,
	} {
		if got := VerdictInReport("", text+"\n\n### AC1\nStatus: passed"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
