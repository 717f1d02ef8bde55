// Package manual reads the project's Markdown pages, so that tests can hold
// their examples, links and quoted messages to the product.
//
// A code block's language says what is done with it:
//
//	sh                    each ralph command is parsed; some pages are run whole
//	toml                  loaded as ralph.toml
//	json, yaml, markdown  validated as a plan, in the file that follows the language
//	text                  where the page is run, looked for in the real output
//
// A block that is no plan has the word "data" after its language.
package manual

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Page is one Markdown file.
type Page struct {
	// Path is from the project's root, with slashes.
	Path   string
	Blocks []Block
	// Spans are the pieces of code within sentences and tables.
	Spans []Span
	Links []string
	// Anchors are the headings, as GitHub spells them in a link.
	Anchors []string
}

// Code returns the page's blocks in one language, as one text.
func (p Page) Code(language string) string {
	var all strings.Builder
	for _, b := range p.Blocks {
		if b.Language == language {
			all.WriteString(b.Text)
		}
	}
	return all.String()
}

// Block is a fenced code block.
type Block struct {
	// Place is the page and the line.
	Place string
	// Label is the word after the language, if there is one.
	Language, Label string
	Text            string
}

// Span is a piece of code within a line.
type Span struct {
	Place, Text string
	// Leads is set if it opens a row of a table.
	Leads bool
}

// Root returns the project's folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return dir
		}
	}
	t.Fatalf("find go.mod: %v", err)
	return ""
}

// Pages returns the pages at the project's root and under docs.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	project := os.DirFS(Root(t))
	for _, pattern := range []string{"README.md", "CONTRIBUTING.md", "CHANGELOG.md", "docs/*.md", "docs/*/*.md"} {
		paths, err := fs.Glob(project, pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			pages = append(pages, Read(t, path))
		}
	}
	return pages
}

// Read returns the page at a path from the project's root.
func Read(t testing.TB, path string) Page {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(Root(t), path))
	if err != nil {
		t.Fatal(err)
	}
	source := []byte(strings.ReplaceAll(string(data), "\r\n", "\n"))
	page := Page{Path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if entering {
			page.add(n, source)
		}
		return ast.WalkContinue, nil
	})
	return page
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func (p *Page) add(node ast.Node, source []byte) {
	place := func() string {
		return p.Path + ":" + strconv.Itoa(1+bytes.Count(source[:max(node.Pos(), 0)], []byte("\n")))
	}
	switch n := node.(type) {
	case *ast.FencedCodeBlock:
		b := Block{Place: place(), Text: string(n.Lines().Value(source))}
		if n.Info != nil {
			b.Language, b.Label, _ = strings.Cut(string(n.Info.Value(source)), " ")
		}
		p.Blocks = append(p.Blocks, b)
	case *ast.CodeSpan:
		cell := n.Parent()
		leads := cell.Kind().String() == "TableCell" && cell.PreviousSibling() == nil
		p.Spans = append(p.Spans, Span{place(), words(n, source), leads})
	case *ast.Link:
		p.Links = append(p.Links, string(n.Destination))
	case *ast.Image:
		p.Links = append(p.Links, string(n.Destination))
	case *ast.Heading:
		anchor := notInAnchor.ReplaceAllString(strings.ToLower(words(n, source)), "")
		p.Anchors = append(p.Anchors, strings.ReplaceAll(anchor, " ", "-"))
	}
}

// words returns a node's text without its markup.
func words(n ast.Node, source []byte) string {
	if leaf, ok := n.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	var all strings.Builder
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(words(child, source))
	}
	return all.String()
}
