package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"ralph/internal/file/excerpt"
)

// maxHeld is how much of one test's output is held until its result is known.
const maxHeld = 1 << 20

// goEvents is a writer that takes the output of `go test -json`. It records
// the results, and prints what the user's own command line would have.
type goEvents struct {
	raw, verbose bool // the user asked for -json, or for -v
	local        bool // no package was named, so go prints more of one that passes

	stdout, stderr io.Writer
	records        *bufio.Writer
	partial        []byte
	packages       map[string]*goPackage
}

// A goPackage is one whose tests are under way.
type goPackage struct {
	running map[string]*excerpt.Tail // what each test has printed
	shown   bytes.Buffer             // what is printed if the package fails
	last    string                   // its latest line, which in the end is its verdict
	failed  bool                     // one of its tests has
}

// A goEvent is a line of `go test -json`.
type goEvent struct{ Action, Package, Test, Output string }

func newGoEvents(line goTestLine, stdout, stderr, records io.Writer) *goEvents {
	return &goEvents{
		raw: line.given["json"], verbose: line.given["v"], local: len(line.packages) == 0,
		stdout: stdout, stderr: stderr, records: bufio.NewWriter(records), packages: map[string]*goPackage{},
	}
}

func (g *goEvents) Write(p []byte) (int, error) {
	for chunk := range bytes.Lines(p) {
		if g.partial = append(g.partial, chunk...); chunk[len(chunk)-1] == '\n' {
			g.line(g.partial)
			g.partial = g.partial[:0]
		}
	}
	return len(p), nil
}

func (g *goEvents) line(text []byte) {
	var e goEvent
	isEvent := json.Unmarshal(text, &e) == nil && e.Action != ""
	switch {
	case g.raw || !isEvent:
		_, _ = g.stdout.Write(text)
	case e.Action == "build-output":
		_, _ = io.WriteString(g.stderr, e.Output)
	case g.verbose:
		_, _ = io.WriteString(g.stdout, e.Output)
	}
	if !isEvent || e.Package == "" {
		return
	}
	p := g.packages[e.Package]
	if p == nil {
		p = &goPackage{running: map[string]*excerpt.Tail{}}
		g.packages[e.Package] = p
	}
	_, ended := statuses[e.Action]
	switch {
	case e.Action == "run":
		p.running[e.Test] = &excerpt.Tail{Limit: maxHeld}
	case e.Action == "output":
		p.hold(e)
	case ended && e.Test != "":
		g.endTest(p, e)
	case ended:
		g.endPackage(p, e)
	}
}

func (p *goPackage) hold(e goEvent) {
	switch output := p.running[e.Test]; {
	case strings.HasPrefix(e.Output, "=== "): // says only whose lines follow
	case output != nil:
		_, _ = io.WriteString(output, e.Output)
	default:
		if p.shown.Len() < maxHeld {
			p.shown.WriteString(p.last)
		}
		p.last = e.Output
	}
}

func (g *goEvents) endTest(p *goPackage, e goEvent) {
	if output := p.running[e.Test]; output != nil && e.Action == "fail" {
		p.shown.WriteString(p.last + output.String())
		p.last, p.failed = "", true
	}
	delete(p.running, e.Test)
	g.record(e.Package, e.Test, e.Action)
}

func (g *goEvents) endPackage(p *goPackage, e goEvent) {
	verdict := p.last
	p.last = ""
	// A test that never ended took the process down, or ran out of time.
	for _, name := range slices.Sorted(maps.Keys(p.running)) {
		g.endTest(p, goEvent{Action: "fail", Package: e.Package, Test: name})
	}
	if e.Action == "fail" && !p.failed {
		g.record(e.Package, "", "fail")
	}
	delete(g.packages, e.Package)
	_ = g.records.Flush() // so that a run which is cut short leaves whole lines
	if g.raw || g.verbose {
		return
	}
	if e.Action == "fail" || p.failed || g.local {
		_, _ = p.shown.WriteTo(g.stdout)
	}
	_, _ = io.WriteString(g.stdout, verdict)
}

func (g *goEvents) record(suite, name, status string) {
	// What cannot be written shows as missing results.
	_ = json.NewEncoder(g.records).Encode(record{suite, excerpt.Start(name, maxName), status})
}

// finish ends what go itself did not.
func (g *goEvents) finish() {
	if len(g.partial) > 0 {
		g.line(g.partial)
	}
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		g.endPackage(g.packages[name], goEvent{Action: "fail", Package: name})
	}
}
