package github

import (
	"strings"
	"testing"

	"ralph/internal/command/forge"
)

func TestPrerequisites(t *testing.T) {
	repo, err := forge.Client{}.At("https://example.com/acme/shop")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"Depends on #1, #2 and GH-3.":                                       "GH-1 GH-2 GH-3",
		"**Blocked by:** #1 (see #7), ACME/shop#2; unlike #8":               "GH-1 GH-2",
		"This requires other/lib#4 first":                                   "other/lib#4",
		"blocked by https://example.com/acme/shop/pull/5":                   "GH-5",
		"Depends on https://example.org/acme/shop/issues/5":                 "",
		"## Dependencies\r\n\r\n- #1 a\r\n- Node\r\n- #2\r\n## See\r\n- #3": "GH-1 GH-2",
		"Depends on:\n#1\n\nRelated:\n- #2":                                 "GH-1",
		"- [ ] #1\n- [x] #2\n- [ ] Unlike #3":                               "GH-1 GH-2",
		"See #1. It requires a flag like that of #2.":                       "",
		"No longer blocked by #1, and doesn't depend on #2":                 "",
		"```\nDepends on #1\n```\n<!-- Depends on #2 -->\n`depends on #3`":  "",
	} {
		var got []string
		for _, l := range prerequisites(text, repo) {
			got = append(got, l.id())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q waits for %q, want %q", text, got, want)
		}
	}
}

func TestPriorityFromLabels(t *testing.T) {
	for label, want := range map[string]float64{
		"P0": 0, "priority: high": 1, "priority/P3": 3, "low-priority": 3, "p1-urgent": 1, "php8": 2, "high contrast": 2,
	} {
		if got := priority(forge.Issue{Labels: []struct{ Name string }{{"bug"}, {label}}}); got != want {
			t.Errorf("%q gives %v, want %v", label, got, want)
		}
	}
}
