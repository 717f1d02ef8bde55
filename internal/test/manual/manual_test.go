package manual

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
)

func TestLinksLeadSomewhere(t *testing.T) {
	pages := map[string]Page{}
	for _, page := range Pages(t) {
		pages[page.Path] = page
	}
	for _, page := range pages {
		for _, link := range page.Links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, anchor := page.resolve(link)
			if _, err := os.Stat(filepath.Join(Root(t), file)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.Path, link)
			} else if anchor != "" && !slices.Contains(pages[file].Anchors, anchor) {
				t.Errorf("%s links to %s, which is no heading", page.Path, link)
			}
		}
	}
}

// resolve returns the file that a link names, from the project's root, and its anchor.
func (p Page) resolve(link string) (file, anchor string) {
	file, anchor, _ = strings.Cut(link, "#")
	if file == "" {
		return p.Path, anchor
	}
	return path.Join(path.Dir(p.Path), file), anchor
}

func TestIndexListsEveryPage(t *testing.T) {
	index := Read(t, "docs/README.md")
	listed := []string{index.Path}
	for _, link := range index.Links {
		file, _ := index.resolve(link)
		listed = append(listed, file)
	}
	for _, page := range Pages(t) {
		if strings.HasPrefix(page.Path, "docs/") && !slices.Contains(listed, page.Path) {
			t.Errorf("%s does not list %s", index.Path, page.Path)
		}
	}
}

// A block in another language, or in none, would be tried by no test.
func TestBlocksSayWhatTheyAre(t *testing.T) {
	known := []string{"sh", "toml", "json", "yaml", "markdown", "text", "go"}
	for _, page := range Pages(t) {
		for _, b := range page.Blocks {
			if !slices.Contains(known, b.Language) {
				t.Errorf("%s: the block's language is %q, want one of %v", b.Place, b.Language, known)
			}
			if b.Language == "json" && !json.Valid([]byte(b.Text)) {
				t.Errorf("%s: not JSON", b.Place)
			}
		}
	}
}

func TestSettingsLoad(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	root := t.TempDir()
	for _, page := range Pages(t) {
		for _, b := range page.Blocks {
			if b.Language != "toml" {
				continue
			}
			if err := os.WriteFile(filepath.Join(root, config.FileName), []byte(b.Text), 0o644); err != nil {
				t.Fatal(err)
			}
			if _, err := config.Load(root); err != nil {
				t.Errorf("%s: %v", b.Place, err)
			}
		}
	}
}
