package report

import (
	_ "embed"
	"io"
	"strings"
	"text/template"

	"ralph/internal/flow"
	"ralph/internal/view"
)

//go:embed report.md.tmpl
var markdownText string

// markdownEscaper makes text inert within a line of Markdown. On a forge, a
// word joiner keeps @name from calling on anyone and #1 from closing anything.
var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "|", `\|`, "[", `\[`, "]", `\]`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@&#8288;", "#", `\#&#8288;`,
)

// Markdown writes the report as the body of a pull request.
func (r Report) Markdown(w io.Writer) error {
	return template.Must(template.New("report.md").Funcs(template.FuncMap{
		"text":  markdownEscaper.Replace,
		"mark":  view.Mark,
		"lines": func(lines ...string) []string { return lines },
		"fence": func(lines []string) string { return flow.Fence(strings.Join(lines, "\n")) },
	}).Parse(markdownText)).Execute(w, r)
}
