package guard

import (
	"slices"
	"testing"
)

func TestProtected(t *testing.T) {
	paths := []string{"ralph.toml", "sub/ralph.toml", "golden/a/b.txt", "golden2/c.txt", "app/[id]/page.tsx"}
	for pattern, want := range map[string][]string{
		"ralph.toml":  {"ralph.toml"},
		"/ralph.toml": {"ralph.toml"},
		"**/*.toml":   {"ralph.toml", "sub/ralph.toml"},
		"golden":      {"golden/a/b.txt"},
		"./golden/":   {"golden/a/b.txt"},
		"golden/**":   {"golden/a/b.txt"},
		"golden*":     {"golden/a/b.txt", "golden2/c.txt"},
		"app/[id]":    {"app/[id]/page.tsx"},
		"gold":        nil,
	} {
		if got := Protected(paths, []string{pattern}); !slices.Equal(got, want) {
			t.Errorf("Protected(%q) = %q, want %q", pattern, got, want)
		}
	}
}

func TestAddedLines(t *testing.T) {
	diff := "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1,2 +1,3 @@\n kept\n-old\n+new\n+++ plus\n\\ No newline at end of file\n"
	if got, want := AddedLines(diff), "new\n++ plus\n"; got != want {
		t.Errorf("AddedLines = %q, want %q", got, want)
	}
}

func TestHeaderPath(t *testing.T) {
	for header, want := range map[string]string{
		`a/x b/y.go b/x b/y.go`:           "x b/y.go",
		`"a/caf\303\251" "b/caf\303\251"`: "café",
		`dir/x.go dir/x.go`:               "dir/x.go",
	} {
		if got := headerPath(header); got != want {
			t.Errorf("headerPath(%q) = %q, want %q", header, got, want)
		}
	}
}
