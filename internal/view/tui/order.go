package tui

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ralph/internal/view"
)

// keys gives each order its key. In the run's own terminal, stopping has q.
var keys = map[view.Offer]string{
	view.Answer: "a", view.Retry: "r", view.Skip: "s", view.Revise: "v", view.Undo: "u", view.Tell: "t",
	view.Stop: "x",
}

// draft is an order that the user is writing or has yet to confirm. It keeps
// its task, even if the selection moves on with the run.
type draft struct {
	offer view.Offer
	order view.Order
	// question is what the task asked, if it did.
	question []string
}

// outcome is what came of an order.
type outcome struct {
	said   string
	failed bool
	// draft is the order, so that text which was refused is not lost.
	draft *draft
}

// offers returns the orders that a key can give now.
func (f frame) offers() []view.Offer {
	if f.opts.Send == nil || len(f.plan.Tasks) == 0 {
		return nil
	}
	offers := append(view.Offers(f.plan, f.inHand()), view.Tell)
	if f.opts.Leave != nil {
		offers = append(offers, view.Stop)
	}
	return offers
}

// begin opens the draft of the order that a key stands for, if it is on offer.
func (m *model) begin(key string) {
	m.read(func(f frame) {
		offers := f.offers()
		i := slices.IndexFunc(offers, func(o view.Offer) bool { return keys[o] == key })
		if i < 0 {
			return
		}
		m.draft = &draft{offer: offers[i], order: view.Order{Verb: offers[i].Verb, Plan: f.plan.Path}}
		if t := f.inHand(); offers[i].OfTask {
			m.draft.order.ID, m.draft.question = t.ID, view.Words(t.Question)
		}
	})
}

// edit applies a key to the draft.
func (m *model) edit(key tea.KeyPressMsg) tea.Cmd {
	d := m.draft
	switch name := key.String(); {
	case d.offer.Asks == "" && name == "y", d.offer.Asks != "" && name == "enter":
		return m.send()
	case d.offer.Asks == "", name == "esc", name == "ctrl+c":
		m.draft = nil
	case name == "backspace":
		_, size := utf8.DecodeLastRuneInString(d.order.Text)
		d.order.Text = d.order.Text[:len(d.order.Text)-size]
	case name == "ctrl+u":
		d.order.Text = ""
	default:
		d.add(key.Text)
	}
	return nil
}

// add appends what was typed or pasted.
func (d *draft) add(text string) {
	if d.offer.Asks != "" {
		d.order.Text += strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
}

// send gives the order on another goroutine, since the run that takes it needs
// the journal, which a frame holds.
func (m *model) send() tea.Cmd {
	d, order := m.draft, m.draft.order
	if err := order.Vet(); err != nil {
		m.outcome = outcome{said: err.Error(), failed: true}
		return nil
	}
	m.draft, m.outcome = nil, outcome{said: "Sending…"}
	return func() tea.Msg {
		said, err := m.opts.Send(context.Background(), order)
		if err != nil {
			return outcome{said: err.Error(), failed: true, draft: d}
		}
		return outcome{said: said}
	}
}

// dialogue returns the lines at the foot of the screen: what came of the last
// order, and then the draft or else the keys.
func (f frame) dialogue() []string {
	var lines []string
	say := func(paint func(string) string, text string) {
		for _, line := range wrap(text, f.inner()) {
			lines = append(lines, paint(line))
		}
	}
	if f.outcome.failed {
		say(f.Bad, view.Phrase(f.outcome.said))
	} else if f.outcome.said != "" {
		say(f.Good, view.Phrase(f.outcome.said))
	}
	d := f.draft
	if d == nil {
		return append(lines, f.footer())
	}
	title := strings.TrimSpace(d.offer.Label + " " + view.Phrase(d.order.ID))
	lines = append(lines, f.rule(title, ""))
	for _, line := range d.question {
		say(func(s string) string { return s }, f.Dim("│ ")+line)
	}
	say(f.Dim, d.offer.Effect)
	if d.offer.Asks == "" {
		return append(lines, f.Bold(title+"?")+"   "+f.key("y", "yes")+f.key("any other key", "no"))
	}
	prompt, typed := d.offer.Asks+": ", view.Clean(strings.ReplaceAll(d.order.Text, "\n", "↵"))
	if over := ansi.StringWidth(prompt+typed) + 1 - f.inner(); over > 0 {
		typed = ansi.TruncateLeft(typed, over+1, "…")
	}
	return append(lines, f.Bold(prompt)+typed+f.Accent("█"), f.key("enter", "send")+f.key("esc", "cancel"))
}
