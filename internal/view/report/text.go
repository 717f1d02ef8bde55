package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/view"
)

// maxShort is how many entries of each section the short form lists.
const maxShort = 5

// Short writes the summary that closes a run: how it ended, what needs a
// person, and what this run landed.
func (r Report) Short(w io.Writer, color bool) error {
	p := page{Palette: view.Palette(color), limit: maxShort}
	p.line("")
	p.outcome(r)
	p.needs(r.Needs)
	p.looks(slices.DeleteFunc(slices.Clone(r.Looks), func(l Look) bool { return !l.recent }))
	landed := slices.DeleteFunc(slices.Clone(r.Landed), func(l Landing) bool { return !l.recent })
	section(&p, "Landed", landed, func(l Landing) {
		p.line("  %s %s %s  %s", p.Dim(l.Commit), l.ID, view.Clip(l.Title, 60), p.Dim("("+l.Evidence+")"))
	})
	switch {
	case r.Next == "" && len(r.Landed) > 0:
		p.line("\nNext: %s, or %s to open a pull request", p.Accent("ralph report"), p.Accent("ralph pr"))
	case r.Next != "" && len(r.Needs) == 0 && len(r.Message) == 0:
		p.line("\nNext: %s", p.Accent(r.Next))
	}
	return p.writeTo(w)
}

// Text writes the whole report for a terminal.
func (r Report) Text(w io.Writer, color bool) error {
	p := page{Palette: view.Palette(color)}
	p.line("%s %s", p.Bold(r.Title), p.Dim("("+r.About()+")"))
	p.outcome(r)
	p.needs(r.Needs)
	p.looks(r.Looks)
	section(&p, "Landed", r.Landed, func(l Landing) {
		p.line("  %s %s %s", p.Dim(l.Commit), p.Good(l.ID), l.Title)
		p.line("          %s", p.Dim(l.Evidence+"; "+l.Change+"; "+view.Count(l.Attempts, "attempt")))
	})
	if r.Unseen > 0 {
		p.line("\n%s", r.UnseenNote())
	}
	if r.Spent != "" {
		p.line("\n%s\n  %s.", p.Bold("Time and money"), r.Spent)
	}
	for _, t := range r.Tables {
		p.line("\n  %s", strings.Join(p.Table(t), "\n  "))
	}
	if r.Next != "" && len(r.Needs) == 0 {
		p.line("\nNext: %s", p.Accent(r.Next))
	}
	return p.writeTo(w)
}

// About names the plan's file, flow and branch.
func (r Report) About() string {
	about := r.Flow + " flow"
	if r.Plan != r.Title {
		about = r.Plan + ", " + about
	}
	if r.Branch != "" {
		about += ", branch " + r.Branch
	}
	return about
}

// UnseenNote accounts for the tasks that Unseen counts.
func (r Report) UnseenNote() string {
	return "Marked done, but not landed or verified by Ralph: " + view.Count(r.Unseen, "task") + "."
}

// page gathers a report for a terminal.
type page struct {
	view.Palette
	// limit is how many entries a section lists; 0 is all.
	limit int
	text  strings.Builder
}

func (p *page) line(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}

func section[T any](p *page, heading string, entries []T, write func(T)) {
	if len(entries) == 0 {
		return
	}
	p.line("\n%s", p.Bold(heading))
	for i, e := range entries {
		if i == p.limit && p.limit > 0 {
			p.line("  %s", p.Dim(fmt.Sprintf("and %d more; see 'ralph report'", len(entries)-i)))
			return
		}
		write(e)
	}
}

func (p *page) outcome(r Report) {
	paint := p.Warn
	if r.reason == journal.ReasonComplete {
		paint = p.Good
	}
	p.line("%s. %s.", paint(r.Progress), r.Outcome)
	if r.Effort != "" {
		p.line("  %s", p.Dim(r.Effort))
	}
	for _, line := range r.Message {
		p.line("  %s", line)
	}
}

func (p *page) needs(needs []view.Need) {
	section(p, "Needs you", needs, func(n view.Need) {
		p.line("  %s (%s) %s", p.Phase(n.Phase, n.ID), n.Title, n.Why)
		for _, line := range n.Words {
			p.line("    %s %s", p.Dim("│"), line)
		}
		if n.Ref != "" {
			p.line("    %s", p.Dim("its work is saved on "+n.Ref))
		}
		for _, command := range n.Commands {
			p.line("    %s", p.Accent(command))
		}
	})
}

func (p *page) looks(looks []Look) {
	section(p, "Look closely", looks, func(l Look) {
		p.line("  %s %s", p.Warn("!"), strings.Join(strings.Fields(l.ID+" "+p.Dim(l.Commit)+" "+l.Text), " "))
	})
}
