package demo

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

// Check is the demo's test suite: every poem must have lines of five, seven and
// five syllables. It knows nothing of the agent's script.
func Check(root fs.FS) error {
	poems, _ := fs.Glob(root, "poems/*.txt") // fails only for an invalid pattern
	var faults []error
	for _, name := range poems {
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		if len(lines) != len(metre) {
			faults = append(faults, fmt.Errorf("%s: %d lines, want %d", name, len(lines), len(metre)))
			continue
		}
		for i, line := range lines {
			if n := syllables(line); n != metre[i] {
				faults = append(faults, fmt.Errorf("%s:%d: %d syllables, want %d: %q", name, i+1, n, metre[i], strings.TrimSpace(line)))
			}
		}
	}
	return errors.Join(faults...)
}

var (
	metre   = [...]int{5, 7, 5}
	word    = regexp.MustCompile(`[a-z']+`)
	vowels  = regexp.MustCompile(`[aeiouy]+`)
	silentE = regexp.MustCompile(`[aeiouy]([^aeiouy]*[^aeiouyl]|l)e$`)
)

// syllables counts groups of vowels, which is right for plain English words.
func syllables(line string) (n int) {
	for _, w := range word.FindAllString(strings.ToLower(line), -1) {
		if n += len(vowels.FindAllString(w, -1)); silentE.MatchString(w) {
			n--
		}
	}
	return n
}
