package flow

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	if got, want := Line(" Add\r\n\tlogin\x00now "), "Add login now"; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
	if got := Line(strings.Repeat("語", 2*maxLine)); utf8.RuneCountInString(got) != maxLine ||
		!strings.HasSuffix(got, "語…") {
		t.Errorf("Line of a long text = %q", got)
	}
}

func TestFileNameKeepsOrdinaryIDs(t *testing.T) {
	for _, id := range []string{"US-001", "1.2", "TASK_7", "login"} {
		if got := FileName(id); got != id {
			t.Errorf("FileName(%q) = %q", id, got)
		}
	}
}

func TestFileNameMakesOtherIDsHarmlessAndKeepsThemApart(t *testing.T) {
	harmless := regexp.MustCompile(`^\w[\w-]{0,48}$`)
	owners := map[string]string{}
	for _, id := range []string{"", ".", "..", "../a", "a/b", "a b", "a:b", "-a", "a.lock", "語", "言", strings.Repeat("a", 300), strings.Repeat("a", 301)} {
		name := FileName(id)
		if !harmless.MatchString(name) {
			t.Errorf("FileName(%q) = %q", id, name)
		}
		if other, taken := owners[name]; taken {
			t.Errorf("%q and %q are both %q", id, other, name)
		}
		owners[name] = id
	}
}

func TestFence(t *testing.T) {
	for text, want := range map[string]string{
		"plain\n":       "```\nplain\n```",
		"```go\nx\n```": "````\n```go\nx\n```\n````",
		"a ````` b":     "``````\na ````` b\n``````",
	} {
		if got := Fence(text); got != want {
			t.Errorf("Fence(%q) = %q, want %q", text, got, want)
		}
	}
}
