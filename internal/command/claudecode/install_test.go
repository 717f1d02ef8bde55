package claudecode

import (
	"strings"
	"testing"
	"time"
)

func TestWithHook(t *testing.T) {
	const ours = `{"hooks":[{"type":"command","command":"ralphhookstop","timeout":60}]}`
	const theirs = `{"hooks":[{"command":"a&&b"}]}`
	for name, tt := range map[string]struct{ settings, want string }{
		"no file":       {"", `{"hooks":{"Stop":[` + ours + `]}}`},
		"BOM and CRLF":  {"\ufeff{\r\n\"z\": 1.0,\r\n\"a\": 2}\r\n", `{"z":1.0,"a":2,"hooks":{"Stop":[` + ours + `]}}`},
		"another event": {`{"hooks":{"PreToolUse":[]}}`, `{"hooks":{"PreToolUse":[],"Stop":[` + ours + `]}}`},
		"another hook":  {`{"hooks":{"Stop":[` + theirs + `]}}`, `{"hooks":{"Stop":[` + theirs + `,` + ours + `]}}`},
		"a comment":     {`{/*mine*/"a":1}`, `{/*mine*/"a":1,"hooks":{"Stop":[` + ours + `]}}`},
		"too short a timeout": {
			`{"hooks":{"Stop":[{"hooks":[{"command":"/opt/ralph hook stop","timeout":5}]}]}}`,
			`{"hooks":{"Stop":[{"hooks":[{"command":"/opt/ralphhookstop","timeout":60}]}]}}`,
		},
	} {
		got, err := withHook([]byte(tt.settings), time.Minute)
		if bare := strings.Join(strings.Fields(string(got)), ""); err != nil || bare != tt.want {
			t.Errorf("%s: got %s, %v\nwant %s", name, bare, err, tt.want)
		}
		if again, err := withHook(got, time.Second); err != nil || string(again) != string(got) {
			t.Errorf("%s: a second install gives %s, %v", name, again, err)
		}
	}
}

func TestWithHookRefusesWhatItCannotMerge(t *testing.T) {
	for _, settings := range []string{"{", "[]", "null", `{"hooks": []}`, `{"hooks": {"Stop": {}}}`} {
		if got, err := withHook([]byte(settings), time.Minute); err == nil {
			t.Errorf("%s became %s", settings, got)
		}
	}
}
