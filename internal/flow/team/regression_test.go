package team

import "testing"

func TestNamedIn(t *testing.T) {
	for _, tt := range []struct {
		output, file string
		want         bool
	}{
		{"FAIL lib/a.txt:3", "lib/a.txt", true},
		{"FAIL lib/a.txt:3", "a.txt", false},
		{"FAIL lib/a.txt:3", "app/a.txt", false},
		{"FAIL lib/a.txt:3", "web/lib/a.txt", true},
		{"see a.txt.", "lib/a.txt", true},
		{"at ../lib/a.txt", "lib/a.txt", true},
		{"(/room/lib/a.txt:3)", "lib/a.txt", true},
		{"(/room/lib/a.txt:3)", "app/a.txt", false},
		{"data.txt", "a.txt", false},
	} {
		if got := namedIn(tt.output)(tt.file); got != tt.want {
			t.Errorf("%q names %s: got %t", tt.output, tt.file, got)
		}
	}
}
