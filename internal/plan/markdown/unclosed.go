package markdown

import (
	"slices"
	"strings"
)

// A Block is a code block or an HTML comment.
type Block struct {
	Number  int // of the line that opens it
	Comment bool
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
func Unclosed(text string) []Block {
	var (
		s             scanner
		blocks        []Block
		number, start int
		from          int // the offset of the open block's text
	)
	for raw := range strings.Lines(text) {
		number, start = number+1, start+len(raw)
		was, l := s, Line{}
		s.classify(&l, strings.TrimRight(raw, "\r\n"))
		switch {
		case was != scanner{}:
			b := &blocks[len(blocks)-1]
			b.Text, b.Endless = text[from:start], s != scanner{}
			b.suspect = b.suspect || b.Comment && strings.HasPrefix(l.Text, "<!--") || l.Kind == Code && fenceOf(l.Text) == was.fence
		case s != scanner{}:
			blocks, from = append(blocks, Block{Number: number, Comment: s.inComment, Endless: true}), start
		}
	}
	return slices.DeleteFunc(blocks, func(b Block) bool { return !b.Endless && !b.suspect && (b.Comment || s.fence == "") })
}
