package markdown

import (
	"slices"
	"strings"
)

// A Block is a code block or an HTML comment.
type Block struct {
	Number  int // of the line that opens it
	Comment bool
	// Language is what its fence names, in lower case.
	Language string
	// Text is what follows that line in the block.
	Text string
	// Endless says that it runs to the end of the text.
	Endless bool
	suspect bool
}

// Unclosed returns the blocks that may lack their end, and so hold what was
// meant to stand after them: one that is never closed, one in which another
// opens, and, since one missing fence pairs all later ones wrongly, every code
// block of a text that ends inside one.
func (d Document) Unclosed() []Block {
	if !strings.Contains(d.Text, "```") && !strings.Contains(d.Text, "~~~") && !strings.Contains(d.Text, "<!--") {
		return nil
	}
	var (
		s             = scanner{nested: d.Nested}
		blocks        []Block
		number, start int
		from          int // the offset of the open block's text
	)
	for raw := range strings.Lines(d.Text) {
		number, start = number+1, start+len(raw)
		fence, inComment, l := s.fence, s.inComment, Line{}
		held := s.classify(&l, strings.TrimRight(raw, "\r\n"))
		open := s.fence != "" || s.inComment
		if inComment || fence != "" {
			b := &blocks[len(blocks)-1]
			if b.Endless = open; !held || l.Kind == Code {
				b.Text = d.Text[from:start]
			}
			opens := l.Kind == Code && fenceOf(l.Text) == fence && !d.Nested && l.Indent <= s.margin
			b.suspect = b.suspect || opens || inComment && strings.HasPrefix(l.Text, "<!--")
		} else if open {
			language := strings.ToLower(strings.TrimLeft(l.Text, "`~ "))
			blocks = append(blocks, Block{Number: number, Comment: s.inComment, Language: language, Endless: true})
			from = start
		}
	}
	sound := func(b Block) bool { return !b.Endless && !b.suspect && (b.Comment || s.fence == "") }
	return slices.DeleteFunc(blocks, sound)
}
