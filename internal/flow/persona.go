package flow

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/lazy"
)

// Persona is a user's own prompt for a role, as Claude Code keeps them under
// .claude: Markdown that may open with YAML front matter.
type Persona struct{ Name, Text string }

var (
	frontMatter = lazy.Compile(`(?s)\A\s*---[ \t]*\n(.*?\n)?---[ \t]*(\n|\z)`)
	nameLine    = lazy.Compile(`(?im)^name:(.*)$`)
)

// Persona reads one of Files as a role's prompt. Of its front matter only the
// name is read, since descriptions are often not valid YAML.
func (t Turn) Persona(path string) Persona {
	text := t.Text(path)
	front := frontMatter().FindString(text)
	p := Persona{Text: strings.TrimSpace(text[len(front):])}
	if m := nameLine().FindStringSubmatch(front); m != nil && yaml.Unmarshal([]byte(m[1]), &p.Name) != nil {
		p.Name = strings.TrimSpace(m[1])
	}
	return p
}
