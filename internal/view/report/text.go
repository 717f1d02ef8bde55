package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"ralph/internal/view"
)

// How much the short form lists: the entries of a section, and a task's criteria.
const (
	maxShort         = 5
	maxShortCriteria = 8
)

// Short writes the summary that closes a run: how it ended, what needs a
// person, and what this run landed.
func (r Report) Short(w io.Writer, term view.Terminal) error {
	p := &page{Page: view.Page{Terminal: term}, report: r, limit: maxShort}
	p.Raw("")
	p.outcome()
	for _, sentence := range view.NameOmissions(r.Omissions) {
		p.Item("  ", "%s", p.Warn(sentence))
	}
	section(p, "Needs you", r.Needs, p.Need)
	p.looks(slices.DeleteFunc(slices.Clone(r.Looks), func(l Look) bool { return !l.recent }))
	landed := slices.DeleteFunc(slices.Clone(r.Landed), func(l Landing) bool { return !l.recent })
	section(p, "Landed", landed, func(l Landing) {
		proof := fmt.Sprintf("(%s: %s)", p.Proven(l.Proof), l.Proof.Summary())
		p.Raw(p.Fold("  ", margin, fmt.Sprintf("%s %s %s  %s", p.Dim(l.Commit), p.Bold(l.ID), l.Title, proof)))
		criteria := l.Proof.Criteria
		p.Criteria(margin, criteria[:min(len(criteria), maxShortCriteria)])
		if more := len(criteria) - maxShortCriteria; more > 0 {
			p.Item(margin, "%s", p.Dim(fmt.Sprintf("and %d more", more)))
		}
	})
	p.next()
	return p.Flush(w)
}

// Text writes the whole report for a terminal.
func (r Report) Text(w io.Writer, term view.Terminal) error {
	p := &page{Page: view.Page{Terminal: term}, report: r}
	p.Line("%s %s", p.Bold(r.Title), p.Dim("("+r.About()+")"))
	p.outcome()
	section(p, "Needs you", r.Needs, p.Need)
	section(p, "Not done", r.Omissions, func(o view.Omission) {
		p.Item("  ", "%s (%s) is %s", p.Warn(o.ID), o.Title, o.State)
		if o.Command != "" {
			p.Raw("    " + p.Accent(o.Command))
		}
	})
	p.looks(r.Looks)
	section(p, "Landed", r.Landed, func(l Landing) {
		p.Item("  "+p.Dim(l.Commit)+" ", "%s %s", p.Bold(l.ID), l.Title)
		p.Item(margin, "%s: %s", p.Proven(l.Proof), p.Dim(l.Proof.Summary()+"; "+l.Effort))
		p.Criteria(margin, l.Proof.Criteria)
	})
	if r.Unseen > 0 {
		p.Raw("")
		p.Line("%s", r.UnseenNote())
	}
	if r.Spent != "" {
		p.Heading("Time and money")
		p.Item("  ", "%s.", r.Spent)
	}
	for _, t := range r.Tables {
		p.Raw("")
		p.Table("  ", t)
	}
	if r.Open {
		p.next()
	}
	return p.Flush(w)
}

// page gathers a report for a terminal.
type page struct {
	view.Page
	report Report
	// limit is how many entries a section lists; 0 is all.
	limit int
}

// margin sets in what is said of a landing.
const margin = "    "

func section[T any](p *page, heading string, entries []T, write func(T)) {
	if len(entries) == 0 {
		return
	}
	p.Heading(heading)
	for i, e := range entries {
		if i == p.limit && p.limit > 0 {
			p.Item("  ", "%s", p.Dim(fmt.Sprintf("and %d more; see '%s'", len(entries)-i, p.report.whole)))
			return
		}
		write(e)
	}
}

func (p *page) outcome() {
	r, paint := p.report, p.Warn
	if r.Done == r.Total && !r.Open {
		paint = p.Good
	}
	p.Line("%s. %s.", paint(r.Progress), r.Outcome)
	if r.Effort != "" {
		p.Item("  ", "%s", p.Dim(r.Effort))
	}
	for _, line := range r.Message {
		p.Item("  ", "%s", line)
	}
}

func (p *page) looks(looks []Look) {
	section(p, "Look closely", looks, func(l Look) {
		p.Item("  "+p.Warn("!")+" ", "%s", strings.Join(strings.Fields(l.ID+" "+p.Dim(l.Commit)+" "+l.Text), " "))
	})
}

func (p *page) next() {
	label := "Next: "
	if len(p.report.Needs) > 0 {
		if slices.Contains(p.report.Needs[0].Commands, p.report.Next.Command) {
			return
		}
		label = "Then: "
	}
	p.Raw("")
	p.Raw(label + p.Accent(p.report.Next.Command)) // alone on its line, to be pasted
	if !p.report.Open {
		p.Item(strings.Repeat(" ", len(label)), "%s", p.Dim("("+p.report.Next.Note+")"))
	}
}
