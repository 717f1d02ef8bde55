package forge

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLongBodyIsCutBetweenLines(t *testing.T) {
	const row = "| 領収書 | done |\n"
	if short := strings.Repeat(row, 4000); fit(short) != short {
		t.Error("a body that fits in characters, though not in bytes, was cut")
	}
	got := fit(strings.Repeat(row, 10_000))
	if n := utf8.RuneCountInString(got); n > maxBody || n < maxBody-100 ||
		!strings.Contains(got, row+"\nThe rest does not fit") {
		t.Errorf("got %d characters, ending in %q", n, got[len(got)-100:])
	}
}
