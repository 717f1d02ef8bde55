package flow

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"text/template"

	"ralph/internal/file/textfile"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/memory"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/suggest"
)

//go:embed prompts
var sharedPrompts embed.FS

// Prompt is what a template sees.
type Prompt struct {
	Turn
	// Step is the step that the prompt is for, and Data what its flow adds.
	Step step.Step
	Data any
	// Patterns and Recent are the progress log's patterns and newest entries.
	Patterns, Recent string
}

// Claim returns the line with which the agent is asked to claim the task.
// Templates keep it inside a sentence, so that an echo of the prompt is no claim.
func (p Prompt) Claim() string {
	if len(p.Step.Phrases) > 0 {
		return p.Step.Phrases[0]
	}
	return step.Done
}

// Last returns the newest run of the step in this round, or nil.
func (p Prompt) Last() *journal.Step { return p.Round().Like(p.Step).Last() }

// PutBack returns why the step's approval of this work did not count, or "".
func (p Prompt) PutBack() string { return PutBack(p.SinceBuilt().Like(p.Step)) }

// AskedBefore reports whether the step has run on this work already.
func (p Prompt) AskedBefore() bool { return len(p.SinceBuilt().Like(p.Step)) > 0 }

// Alone reports whether no other task is worked on at the same time.
func (p Prompt) Alone() bool { return p.Run == nil || p.Run.Jobs <= 1 }

// Prompts returns the folder named "prompts" of a flow's embedded files.
func Prompts(files embed.FS) fs.FS {
	dir, _ := fs.Sub(files, "prompts") // fails only for an invalid name
	return dir
}

// ParsePrompts returns the shared templates and own, which may be nil. Each of
// overrides, NAME.md, replaces the template of that name.
func ParsePrompts(own fs.FS, overrides plan.Files) (*template.Template, error) {
	prompts := template.New("").Funcs(template.FuncMap{
		"fence": Fence, "quote": Quote, "line": Line, "word": suggest.Word, "brief": recalled,
		"join": strings.Join, "trim": strings.TrimSpace, "ordinal": func(index int) int { return index + 1 },
	})
	for _, dir := range []fs.FS{Prompts(sharedPrompts), own} {
		if dir == nil {
			continue
		}
		if _, err := prompts.ParseFS(dir, "*.md"); err != nil {
			return nil, fmt.Errorf("read built-in prompts: %w", err)
		}
	}
	for file, content := range overrides {
		name := strings.ToLower(path.Base(file))
		if _, err := prompts.New(name).Parse(textfile.Text(content)); err != nil {
			return nil, fmt.Errorf("%s: %w; mend the template, or remove it to use the built-in one", file, err)
		}
	}
	return prompts, nil
}

var blankLines = lazy.Compile(`\n{3,}(#+ )`)

func (d *Driver) render(t Turn, c Call) (string, error) {
	p := Prompt{Turn: t, Step: c.Step, Data: c.Data}
	p.Patterns, p.Recent = memory.Digest(t.Files[t.Paths.Progress])
	var text, guidance strings.Builder
	err := errors.Join(
		d.prompts.ExecuteTemplate(&text, c.Template+".md", p), d.prompts.ExecuteTemplate(&guidance, "guidance", p),
	)
	if err != nil {
		return "", fmt.Errorf("write the %s prompt: %w", c.Template, err)
	}
	// The user's words reach every step, whether or not its template has a place for them.
	if !strings.Contains(text.String(), guidance.String()) {
		text.WriteString("\n\n" + guidance.String())
	}
	// A section that is left out leaves its blank lines behind.
	return blankLines().ReplaceAllString(strings.TrimSpace(text.String()), "\n\n$1") + "\n", nil
}
