package check

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"ralph/internal/file/excerpt"
	"ralph/internal/lazy"
)

// A digest's budget in bytes. Failures stated in so many words have a share of
// their own, so that no amount of logged "error" lines can crowd them out.
const (
	maxOutput   = 8 << 10
	headShare   = 512
	strongShare = 3584
	weakShare   = 1024

	maxLine     = 400
	linesBefore = 4
	linesAfter  = 10
	// gapCost is room for the note that stands for left-out lines.
	gapCost = 40
)

var (
	// strongSign matches how test runners and compilers announce a failure.
	strongSign = lazy.Compile(
		`\bFAIL(ED|URES?)?\b|^\s*(not ok|[●✕✗✖×]) |^E {2,}|^(panic|fatal error):|panicked at|^Traceback |` +
			`Assertion\w*(Error|Failed)|DATA RACE|` +
			`^error(\[\w+\])?:|: (fatal )?error\b|error TS\d|^\[ERROR\]|^\S+\.go:\d+:\d+: `,
	)
	// weakSigns are words that a failure may use, and so may a healthy log.
	weakSigns = byteStrings(
		"fail", "error", "panic", "fatal", "exception", "assert", "expected", "traceback", "not ok", "data race", ".go:",
		"●", "✕", "✗", "✖", "×",
	)
	// passing matches a passed test, whatever its name says.
	passing = lazy.Compile(`^\s*(--- PASS|=== (RUN|PAUSE|CONT)|ok |PASS\b|[✓✔√])|\bPASSED\b|\.\.\. ok$`)
)

func byteStrings(words ...string) [][]byte {
	all := make([][]byte, len(words))
	for i, word := range words {
		all[i] = []byte(word)
	}
	return all
}

// A digest is a writer that keeps, in constant memory, the start and end of a
// check's output and the first failures between them, each with its neighbours.
type digest struct {
	partial []byte // the line being written, capped
	folded  []byte // scratch space for a line in lower case
	count   int

	tail     []line // the latest lines, enough of them to fill a digest
	tailSize int
	kept     []line // the lines chosen from before and within the tail, in order

	head, strong, weak int  // the bytes used of each share
	following          int  // lines still to keep after a failure
	share              *int // the share they are charged to
}

type line struct {
	number int
	text   string
}

func (l line) size() int { return len(l.text) + 1 }

func (d *digest) Write(p []byte) (int, error) {
	for chunk := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(chunk, []byte("\n"))
		d.extend(text)
		if ended {
			d.endLine()
		}
	}
	return len(p), nil
}

// extend adds to the line being written, of which only the two ends are held.
func (d *digest) extend(text []byte) {
	const held = 4 * maxLine // of each end; leaves room for colour codes
	for piece := range slices.Chunk(text, held) {
		if d.partial = append(d.partial, piece...); len(d.partial) > 2*held {
			d.partial = slices.Delete(d.partial, held, len(d.partial)-held)
		}
	}
}

func (d *digest) endLine() {
	d.count++
	l := line{d.count, readable(d.partial)}
	d.partial = d.partial[:0]
	d.tail, d.tailSize = append(d.tail, l), d.tailSize+l.size()
	for d.tailSize > maxOutput {
		d.tail, d.tailSize = d.tail[1:], d.tailSize-d.tail[0].size()
	}
	if share := d.shareFor(l.text); share != nil && (d.following == 0 || share != &d.weak) {
		d.share, d.following = share, linesAfter
		d.head = headShare // the start of the output is over
		if len(d.kept) > 0 && d.kept[len(d.kept)-1].number < l.number-linesBefore-1 {
			*share += gapCost
		}
		for _, near := range d.tail[max(len(d.tail)-linesBefore-1, 0):] {
			d.keep(near, share)
		}
		return
	}
	switch {
	case d.following > 0:
		if d.following--; d.hasRoom(d.share) {
			d.keep(l, d.share)
		}
	case d.head < headShare:
		d.keep(l, &d.head)
	}
}

// shareFor returns the share that pays for a line which tells of a failure,
// and nil for any other line or when that share is spent.
func (d *digest) shareFor(text string) *int {
	if !d.hasRoom(&d.strong) {
		return nil
	}
	d.folded = d.folded[:0]
	for _, b := range []byte(text) {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		d.folded = append(d.folded, b)
	}
	// Plain searches spare most lines the much slower expressions.
	suspect := strings.HasPrefix(text, "E ") ||
		slices.ContainsFunc(weakSigns, func(word []byte) bool { return bytes.Contains(d.folded, word) })
	switch {
	case !suspect || passing().MatchString(text):
		return nil
	case strongSign().MatchString(text):
		return &d.strong
	case d.hasRoom(&d.weak):
		return &d.weak
	}
	return nil
}

func (d *digest) hasRoom(share *int) bool {
	if share == &d.weak {
		return d.weak < weakShare
	}
	return d.strong < strongShare
}

func (d *digest) keep(l line, share *int) {
	if len(d.kept) == 0 || d.kept[len(d.kept)-1].number < l.number {
		d.kept = append(d.kept, l)
		*share += l.size()
	}
}

// finish returns the chosen lines, followed by as much of the end as fits.
// Output that fits whole is returned whole.
func (d *digest) finish() string {
	if len(d.partial) > 0 {
		d.endLine()
	}
	if len(d.tail) == d.count {
		return render(d.tail)
	}
	const leastTail = 1 << 10
	for tail, size := d.tail, d.tailSize; ; tail, size = tail[1:], size-tail[0].size() {
		above, _ := slices.BinarySearchFunc(d.kept, tail[0].number, func(l line, n int) int { return l.number - n })
		if text := render(slices.Concat(d.kept[:above], tail)); len(text) <= maxOutput || size <= leastTail {
			return excerpt.Of(text, maxOutput)
		}
	}
}

func render(lines []line) string {
	var b strings.Builder
	next := 1
	for _, l := range lines {
		if l.number > next {
			fmt.Fprintf(&b, "[... %d lines left out ...]\n", l.number-next)
		}
		b.WriteString(l.text)
		b.WriteByte('\n')
		next = l.number + 1
	}
	return strings.Trim(b.String(), "\n")
}

// readable returns a line as a terminal would leave it: without colours,
// control characters or the states of a progress bar, and of bounded length.
func readable(raw []byte) string {
	raw = bytes.TrimRight(raw, "\r \t")
	text := strings.ToValidUTF8(string(raw[bytes.LastIndexByte(raw, '\r')+1:]), "\uFFFD")
	if isControl := func(r rune) bool { return r != '\t' && unicode.IsControl(r) }; strings.ContainsFunc(text, isControl) {
		text = strings.Join(strings.FieldsFunc(ansi.Strip(text), isControl), "")
	}
	if len(text) > maxLine {
		return excerpt.Prefix(text, maxLine/2) + " [...] " + excerpt.Suffix(text, maxLine/2)
	}
	return text
}
