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

func TestNearlyClaims(t *testing.T) {
	for message, want := range map[string]bool{
		"Done.\n`<promise>DONE</promise>`":               true,
		"All is well, so <promise>COMPLETE</promise>.\n": true,
		"**SPEC_COMPLETE**\r\nCommit: feat: add it":      true,
		"I would say <promise>DONE</promise> if it were": false,
		"> <promise>DONE</promise>":                      false,
		"Done.":                                          false,
	} {
		if got := NearlyClaims(message, []string{"SPEC_COMPLETE"}); got != want {
			t.Errorf("NearlyClaims(%q) = %v", message, got)
		}
	}
}

func TestBlocked(t *testing.T) {
	for message, want := range map[string]string{
		"<blocked>no API</blocked>":                              "no API",
		"I looked. <blocked>no API</blocked>\n":                  "no API",
		"`<blocked>no API</blocked>`":                            "no API",
		"<blocked>\r\nno API\r\n</blocked>\r\nLearnings:\r\n- x": "no API",
		"Say why between `<blocked>` and `</blocked>` tags.":     "",
		"> <blocked>an earlier reason</blocked>":                 "",
		"It prints:\n```\n<blocked>x</blocked>\n```":             "",
	} {
		if got, ok := Blocked(message); got != want || ok != (want != "") {
			t.Errorf("Blocked(%q) = %q, %v", message, got, ok)
		}
	}
}
