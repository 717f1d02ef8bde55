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

func TestIsSource(t *testing.T) {
	for name, want := range map[string]bool{
		"src/lib/db.py": true, "lib/min_heap.py": true, "lib/admin.js": true, "lib/token_generator.go": true, "lib/api_version.py": true,
		"pkg/_version.py": false, "next-env.d.ts": false, "api/x.pb.go": false, "x_pb2.py": false, "x_pb2_grpc.py": false,
		"a.min.js": false, "wire_gen.go": false, "src/__generated__/a.ts": false, "zz_generated.go": false, "gen/a.go": false,
		"playwright-report/a.js": false, "storybook-static/a.js": false, "staticfiles/a.js": false, "public/a.js": false,
		"docs/_site/a.js": false, "cmake-build-debug/a.c": false,
	} {
		if IsSource(name) != want {
			t.Errorf("IsSource(%q) = %v", name, !want)
		}
	}
}
