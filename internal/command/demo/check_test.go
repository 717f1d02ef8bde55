package demo

import (
	"testing"
	"testing/fstest"
)

func TestCheck(t *testing.T) {
	for poem, want := range map[string]string{
		"An old silent pond\na little frog jumps in it\nsplash, the whale is gone\n": "",
		"An old silent pond\na frog\nsplash, the whale is gone\n":                    `poems/a.txt:2: 2 syllables, want 7: "a frog"`,
		"An old silent pond\n": "poems/a.txt: 1 lines, want 3",
	} {
		got := ""
		if err := Check(fstest.MapFS{"poems/a.txt": {Data: []byte(poem)}}); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("Check(%q) = %q, want %q", poem, got, want)
		}
	}
}
