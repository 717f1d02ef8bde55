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
