package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Each row of the troubleshooting page opens with a message, in which … stands
// for what varies. One string of the product must hold all its fixed parts.
func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	said := productStrings(t)
	quoted := 0
	for _, span := range Read(t, "docs/troubleshooting.md").Spans {
		if !span.Leads {
			continue
		}
		quoted++
		message := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(span.Text), "…", ".*"))
		if !slices.ContainsFunc(said, message.MatchString) {
			t.Errorf("%s: Ralph does not say %q", span.Place, span.Text)
		}
	}
	if quoted == 0 {
		t.Error("the page quotes no message")
	}
}

// productStrings returns the strings in the source, without those of tests.
func productStrings(t *testing.T) (all []string) {
	internal := filepath.Join(Root(t), "internal")
	err := filepath.WalkDir(internal, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == filepath.Join(internal, "test"), entry.Name() == "testdata", entry.Name() == "viewtest":
			return filepath.SkipDir
		case !strings.HasSuffix(path, ".go"), strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if text := stringOf(node); text != unknown {
				all = append(all, text)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// unknown stands for an expression that is no string literal.
const unknown = "%v"

// stringOf returns the text of a string literal, or of a sum that holds some.
func stringOf(node ast.Node) string {
	switch n := node.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(n.Value); err == nil {
			return text
		}
	case *ast.BinaryExpr:
		if n.Op == token.ADD {
			return stringOf(n.X) + stringOf(n.Y)
		}
	}
	return unknown
}
