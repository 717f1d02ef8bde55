package view

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ralph/internal/journal"
)

// Palette colours text if it is true. It keeps to the terminal's own basic
// colours, which suit a light and a dark background alike.
type Palette bool

func (p Palette) paint(code, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[m"
}

// Bold marks a heading.
func (p Palette) Bold(text string) string { return p.paint("1", text) }

// Dim marks detail.
func (p Palette) Dim(text string) string { return p.paint("2", text) }

// Bad marks a failure.
func (p Palette) Bad(text string) string { return p.paint("31", text) }

// Good marks a success.
func (p Palette) Good(text string) string { return p.paint("32", text) }

// Warn marks what deserves a look.
func (p Palette) Warn(text string) string { return p.paint("33", text) }

// Accent marks work in progress, and commands to type.
func (p Palette) Accent(text string) string { return p.paint("36", text) }

// Phase gives text the colour of a phase.
func (p Palette) Phase(phase journal.Phase, text string) string {
	switch phase {
	case journal.PhaseDone:
		return p.Good(text)
	case journal.PhaseBlocked:
		return p.Bad(text)
	case journal.PhaseWaiting:
		return p.Warn(text)
	case journal.PhaseRunning:
		return p.Accent(text)
	default:
		return p.Dim(text)
	}
}

// Table lines up rows of cells, which may be coloured, and returns the lines.
// The first row is the heading.
func (p Palette) Table(rows [][]string) []string {
	widths := columnWidths(rows)
	lines := make([]string, len(rows))
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(Pad(cell, widths[i]+2))
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	lines[0] = p.Dim(lines[0])
	return lines
}

func columnWidths(rows [][]string) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	return widths
}

// Pad returns a line filled with spaces to at least width columns.
func Pad(line string, width int) string {
	return line + strings.Repeat(" ", max(0, width-ansi.StringWidth(line)))
}
