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
		"Result: APPROVED\nVerdict: on hold":                NoVerdict,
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
		"**Verdict**: NOT APPROVED":                                   NeedsChanges,
		"**Verdict**: ❌ REQUEST CHANGES":                              NeedsChanges,
		"**Review Status**: BLOCKED":                                  NeedsChanges,
		"**Overall Status**: FAILED (2 of 3)":                         NeedsChanges,
		"review_status: CHANGES_REQUESTED":                            NeedsChanges,
		"## Verdict\r\n\r\nNEEDS_CHANGES":                             NeedsChanges,
		"## Criteria\n## 5. Final verdict\n**Rejected.** It crashes.": NeedsChanges,
		"**Result:**\nfailed":                                         NeedsChanges,
		"| Review Status | needs_fix |":                               NeedsChanges,
		"Result: NEEDS_CHANGES because it crashes":                    NeedsChanges,
		"Recommendation: do not merge this yet":                       NeedsChanges,
		"Result: INCONCLUSIVE":                                        NoVerdict,
		"## Verdict\nOn hold":                                         NoVerdict,
		"| Verdict | undecided |":                                     NoVerdict,
		"Verdict: approved, but":                                      NoVerdict,
		"Result: 12 tests passed":                                     Approved,
		"Result: PASS":                                                Approved,
		"Result:\n```\nhello\n```":                                    Approved,
		"## Verdict\nLooks good.":                                     Approved,
		"Status: implemented":                                         Approved,
		"Status: blocked users cannot log in":                         Approved,
		"**Verdict:** The work meets every criterion.":                Approved,
		"Verdict: approved with minor notes":                          Approved,
		"## Verdict\nResult: APPROVED":                                Approved,
		"| Result | Criterion |\n|---|---|\n| PASS | one |":           Approved,
		"### Lint\nResult: failed":                                    Approved,
		"```\nstatus: failed\n```":                                    Approved,
		"> Verdict: rejected":                                         Approved,
	} {
		for form, got := range map[string]Verdict{
			"above it":        VerdictIn(text + "\n\n### AC1\nResult: APPROVED\nIt works."),
			"in a file":       VerdictIn("Result: APPROVED", text),
			"in a report":     VerdictInReport("Result: APPROVED", text),
			"beside a report": VerdictInReport(text, "review_status: PASSED"),
		} {
			if got != want {
				t.Errorf("%q %s: got %q, want %q", text, form, got, want)
			}
		}
		if got := VerdictInReport("", text+"\n\n### AC1\nStatus: passed"); got == Approved && want != Approved {
			t.Errorf("%q is outweighed by a criterion", text)
		}
	}
}
