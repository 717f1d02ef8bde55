package step

import "testing"

func TestClaims(t *testing.T) {
	for message, want := range map[string]bool{
		"All set.\r\n  <promise>DONE</promise>  \r\n":   true,
		"<promise>COMPLETE</promise>":                   true,
		"ok\nSHIPPED\n":                                 true,
		"I will print <promise>DONE</promise> later.":   false,
		"> <promise>DONE</promise>":                     false,
		"<promise>DONE</promise> is what I cannot say.": false,
		"\n\n": false,
	} {
		if got := Claims(message, []string{"SHIPPED", ""}); got != want {
			t.Errorf("Claims(%q) = %v, want %v", message, got, want)
		}
	}
}

func TestQuestion(t *testing.T) {
	for message, want := range map[string]string{
		"Stuck.\n<question>\nWhich port?\n</question>\n":       "Which port?",
		"<question>a</question> then <question>b</question>":   "b",
		"<question>Was it this?</question> I worked it out.":   "",
		"<question>Which?</question>\n<promise>DONE</promise>": "",
		"</question>": "",
	} {
		if got := Question(message); got != want {
			t.Errorf("Question(%q) = %q, want %q", message, got, want)
		}
	}
}

func TestVerdictIn(t *testing.T) {
	for text, want := range map[string]Verdict{
		"Fine.\nResult: APPROVED\n":                 Approved,
		"## **Result:** approved\r\n":               Approved,
		"**Result**: `NEEDS_CHANGES`":               NeedsChanges,
		"Result: NEEDS CHANGES\nResult: APPROVED":   NeedsChanges,
		"Result: APPROVED\nResult: NEEDS_CHANGES":   NeedsChanges,
		"Result: APPROVED or NEEDS_CHANGES":         NoVerdict,
		"> Result: APPROVED":                        NoVerdict,
		"I would not write Result: APPROVED there.": NoVerdict,
		"Result: NOT APPROVED":                      NoVerdict,
	} {
		if got := VerdictIn(text); got != want {
			t.Errorf("VerdictIn(%q) = %q, want %q", text, got, want)
		}
	}
}
