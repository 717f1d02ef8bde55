package secret

import "testing"

func TestRestorePutsBackWhatIsSet(t *testing.T) {
	env := map[string]string{"API_TOKEN": "a$1b"}
	got := Restore("check [masked API_TOKEN] [masked GONE]", func(name string) string { return env[name] })
	if want := "check a$1b [masked GONE]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
