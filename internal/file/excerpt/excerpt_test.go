package excerpt

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestOf(t *testing.T) {
	got := Of("first line\n"+strings.Repeat("middle line\n", 50)+"last line\n", 60)
	if want := "first line\n[... 600 bytes left out ...]\nlast line\n"; got != want {
		t.Errorf("Of = %q, want %q", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom([]rune("aé語\n")), 0, 200, -1).Draw(t, "text")
		limit := rapid.IntRange(0, 200).Draw(t, "limit")
		if got := Of(text, limit); len(got) > limit || !utf8.ValidString(got) || len(text) <= limit && got != text {
			t.Fatalf("Of = %q", got)
		}
	})
}

func TestStart(t *testing.T) {
	for text, want := range map[string]string{"12345678": "12345678", "123456789": "12345…", "語語語": "語…", "a\xffb": "ab"} {
		if got := Start(text, 8); got != want {
			t.Errorf("Start(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTail(t *testing.T) {
	tail := Tail{Limit: 8}
	for i := range 100 {
		fmt.Fprintf(&tail, "語%d", i)
	}
	if got, want := tail.String(), "98語99"; got != want || len(tail.kept) > 2*tail.Limit {
		t.Errorf("String = %q, want %q; it holds %d bytes", got, want, len(tail.kept))
	}
}
