package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ralph/internal/lazy"
)

// Terminal is what lines are written for. Its zero value is a pipe, which gets
// no colour and no wrapping.
type Terminal struct {
	Palette
	Width int
}

// unbroken matches a word with the spaces before it. A command counts as one
// word, if it stands in quotes or ends the text after a colon or an arrow.
var unbroken = lazy.Compile(strings.ReplaceAll(
	` *(?:\S*'PROGRAM [^']*'\S*|\S*[:→] PROGRAM .*|\S+)`, "PROGRAM", `(?:ralph(?:-fleet)?|git|gh|cd)`))

// Fold breaks text between words so that it fits, behind first on the first
// line and behind rest on the others. A word that is too long stays whole.
func (t Terminal) Fold(first, rest, text string) string {
	if t.Width <= 0 || ansi.StringWidth(first+text) <= t.Width {
		return first + text
	}
	var out strings.Builder
	out.WriteString(first)
	column := ansi.StringWidth(first)
	for i, word := range unbroken().FindAllString(text, -1) {
		if i > 0 && column+ansi.StringWidth(word) > t.Width {
			out.WriteString("\n" + rest)
			column, word = ansi.StringWidth(rest), strings.TrimLeft(word, " ")
		}
		out.WriteString(word)
		column += ansi.StringWidth(word)
	}
	return out.String()
}

// minColumn is the least room in which text is worth folding.
const minColumn = 20

// Hang is Fold with the later lines under the start of the text. Where the
// label leaves too little room, the text goes below it.
func (t Terminal) Hang(label, text string) string {
	indent := ansi.StringWidth(label)
	if t.Width > 0 && t.Width-indent < minColumn && indent+ansi.StringWidth(text) > t.Width {
		return strings.TrimRight(label, " ") + "\n" + t.Fold("    ", "    ", text)
	}
	return t.Fold(label, strings.Repeat(" ", indent), text)
}

// label matches a line's indent or, in a row of a table, all before its last cell.
var label = lazy.Compile(`^(?:.*\S {2,}| *)`)

// Wrap folds each line of a text that was laid out without regard to width.
func (t Terminal) Wrap(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		head := label().FindString(line)
		lines[i] = t.Hang(head, line[len(head):])
	}
	return strings.Join(lines, "\n")
}

// Page gathers lines for a terminal. What it is given must be clean.
type Page struct {
	Terminal
	text strings.Builder
}

// Raw adds a line that is never wrapped, such as a command.
func (p *Page) Raw(line string) { p.text.WriteString(line + "\n") }

// Line adds a sentence.
func (p *Page) Line(format string, args ...any) { p.Item("", format, args...) }

// Item adds a sentence behind a label, such as an indent or a mark.
func (p *Page) Item(label, format string, args ...any) {
	p.Raw(p.Hang(label, fmt.Sprintf(format, args...)))
}

// Heading opens a section.
func (p *Page) Heading(text string) {
	p.Raw("")
	p.Line("%s", p.Bold(text))
}

// Quote adds what someone else wrote, behind a bar.
func (p *Page) Quote(indent string, lines []string) {
	bar := indent + p.Dim("│") + " "
	for _, line := range lines {
		p.Raw(p.Fold(bar, bar, line))
	}
}

// Advise adds a command behind a label such as "Next: ".
func (p *Page) Advise(label string, a Advice) {
	command, note := label+p.Accent(a.Command), p.Dim("("+a.Note+")")
	if p.Width == 0 || ansi.StringWidth(command+"  "+note) <= p.Width {
		p.Raw(command + "  " + note)
		return
	}
	p.Raw(command)
	p.Item(strings.Repeat(" ", len(label)), "%s", note)
}

// Table adds rows of cells under a heading, which is the first. The last
// column wraps.
func (p *Page) Table(indent string, rows [][]string) {
	last := len(rows[0]) - 1
	widths := columnWidths(rows)
	for n, row := range rows {
		label, text := indent, row[last]
		for i, cell := range row[:last] {
			label += Pad(cell, widths[i]+2)
		}
		line := strings.TrimRight(p.Hang(label, text), " ")
		if n == 0 {
			line = p.Dim(line)
		}
		p.Raw(line)
	}
}

// Flush writes the page.
func (p *Page) Flush(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}
