package results

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ralph/internal/lazy"
)

var (
	// cargoTarget matches the line before a test binary's output. Its hash changes from build to build.
	cargoTarget = lazy.Compile(`^ +(?:Running (?:unittests )?(\S+) \(.*?([^/\\]+)-[0-9a-f]+(?:\.exe)?\)|` +
		`(Doc-tests \S+))$`)
	cargoStart  = lazy.Compile(`^running \d+ tests?$`)
	cargoResult = lazy.Compile(`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile(?: fail)?))?` +
		` \.\.\. (ok|FAILED|ignored)\b`)

	cargoStatuses = map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}
)

// cargoOutput reads the results that `cargo test` prints.
type cargoOutput struct {
	set     *Set
	err     error
	partial []byte
	suite   string // of the binary that is running; empty between two
	listing bool   // results are being printed, and not yet what failed tests wrote
}

func (c *cargoOutput) write(p []byte) {
	const maxLine = 2 * maxName
	for chunk := range bytes.Lines(p) {
		c.partial = append(c.partial, chunk[:min(len(chunk), maxLine-len(c.partial))]...)
		if chunk[len(chunk)-1] != '\n' {
			continue
		}
		if c.suite != "" || bytes.Contains(c.partial, []byte("Running")) || bytes.Contains(c.partial, []byte("Doc-tests")) {
			c.line(strings.TrimRight(ansi.Strip(string(c.partial)), "\r\n"))
		}
		c.partial = c.partial[:0]
	}
}

func (c *cargoOutput) line(text string) {
	if m := cargoResult().FindStringSubmatch(text); m != nil && c.listing {
		c.err = cmp.Or(c.err, c.set.Add(Test{c.suite, m[1]}, cargoStatuses[m[2]]))
		return
	}
	switch m := cargoTarget().FindStringSubmatch(text); {
	case m != nil:
		c.suite, c.listing = cmp.Or(m[3], m[2]+" "+strings.ReplaceAll(m[1], `\`, "/")), false
	case c.suite != "" && cargoStart().MatchString(text):
		c.listing = true
		c.set.saw(Cargo)
	case text == "failures:" || text == "successes:" || strings.HasPrefix(text, "test result: "):
		c.suite, c.listing = "", false
	}
}
