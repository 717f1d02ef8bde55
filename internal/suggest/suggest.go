// Package suggest words the commands that Ralph suggests, wherever it does so: in a
// view, an error or a file.
package suggest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/plan"
)

// Place is where the user will paste a command.
type Place struct {
	// Program is the name of the binary that they use.
	Program string `json:"program,omitempty"`
	// Root is the repository's folder, and Folder the one that their shell is
	// in. An empty Folder may be anywhere, so commands first go to Root.
	Root   string `json:"root,omitempty"`
	Folder string `json:"folder,omitempty"`
	// Usual is the path of the plan that a run takes there when none is named.
	Usual string `json:"usual,omitempty"`
}

// Typed returns a path, absolute or from the root, as the user would type it.
func (at Place) Typed(path string) string {
	if at.Folder == "" {
		return path
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(at.Root, path)
	}
	if rel, err := filepath.Rel(at.Folder, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// Lasting returns the place of someone who reads a file later on. They are at the root,
// and by then any plan may be the usual one.
func (at Place) Lasting() Place { return Place{Program: at.Program, Root: at.Root, Folder: at.Root} }

// Commands are those about one plan. Each can be pasted into a POSIX shell, and acts
// on that plan.
type Commands struct {
	at   Place
	plan struct {
		Path   string
		Prompt bool
	}
	// last is the plan's newest run, or a zero one.
	last journal.Run
	// resumes is set if what that run was asked to do is still to be done.
	resumes bool
	// latest is set unless another plan has been run since.
	latest bool
}

// For returns the commands about a plan of the state, for a user at the given place.
// They stay as they are when the state moves on.
func For(state *journal.State, p *journal.Plan, at Place) Commands {
	at.Program = cmp.Or(at.Program, "ralph")
	newest := state.LastRun()
	c := Commands{at: at, latest: newest == nil || state.Plan(newest.Plan).Path == p.Path}
	c.plan.Path, c.plan.Prompt = p.Path, p.Prompt
	if last := state.LastRunOf(p.ID); last != nil {
		c.last = *last
	}
	// A bare command that got to no task, as at a blocker, is no change of the settings.
	if c.last.Iterations == 0 && !c.last.Ended.IsZero() && len(c.last.Invocation.Flags) == 0 {
		c.last.Invocation.Flags = settingsOf(state.LastAtWorkOn(p.ID).Invocation)
	}
	only := p.Task(c.last.Only)
	c.resumes = c.last.End.Reason != journal.ReasonComplete &&
		(c.last.Only == "" || only.Unfinished() || only.SetAside())
	return c
}

// In is For, on a journal that is being written.
func In(log journal.Log, at Place) (c Commands) {
	log.View(func(s *journal.State, p *journal.Plan) { c = For(s, p, at) })
	return c
}

// Portable returns the commands for a reader elsewhere, who is at the root of
// their own clone.
func (c Commands) Portable() Commands {
	if c.at.Folder != c.at.Root {
		c.at.Folder, c.at.Usual = c.at.Root, ""
	}
	return c
}

// Run returns the command that goes on with the plan, under the settings of its
// last run.
func (c Commands) Run() string {
	if c.resumes {
		return c.run(c.last.Invocation.Flags)
	}
	return strings.TrimSpace(c.run(settingsOf(c.last.Invocation)) + " " + printable(c.last.End.Rest))
}

// RunTask returns the command that does one task, under the same settings.
func (c Commands) RunTask(id string) string {
	return c.run(append(settingsOf(c.last.Invocation), journal.Flag{Name: "task", Value: id}))
}

// RunWith returns the command that does all the plan's tasks, under the same settings
// and with more flags.
func (c Commands) RunWith(flags string) string {
	return c.run(settingsOf(c.last.Invocation)) + " " + flags
}

// Step returns a call of the manual loop, which itself remembers its settings.
func (c Commands) Step(flag string) string {
	naming := "--" + cmp.Or(c.last.Invocation.PlanFlag, "plan") + "=" + c.path(c.plan.Path)
	return c.shell(c.at.Program, []string{"step", flag, naming})
}

// settingsOf returns a run's flags without those that chose its tasks.
func settingsOf(given journal.Invocation) []journal.Flag {
	return slices.DeleteFunc(slices.Clone(given.Flags), func(f journal.Flag) bool { return f.Selects })
}

func (c Commands) run(flags []journal.Flag) string {
	given := c.last.Invocation
	words := []string{"run"}
	switch {
	case c.plan.Prompt:
		words = []string{"loop", c.path(c.plan.Path)}
	case given.PlanFlag != "" && given.PlanFlag != "plan": // it also chose the flow
		words = append(words, "--"+given.PlanFlag, c.path(c.plan.Path))
	case c.plan.Path != c.at.Usual:
		words = append(words, "--plan", c.path(c.plan.Path))
	}
	if given.Program == "" { // an older journal has no flags
		if c.last.NoCommit {
			words = append(words, "--no-commit")
		}
		if c.last.DonePath != "" {
			words = append(words, "--done-path", c.path(c.last.DonePath))
		}
	}
	for _, f := range flags {
		words = append(words, c.flag(f))
	}
	return c.shell(cmp.Or(given.Program, c.at.Program), words)
}

func (c Commands) flag(f journal.Flag) string {
	switch name := "--" + f.Name; {
	case f.Switch && f.Value == "true":
		return name
	case f.Switch:
		return name + "=" + Word(f.Value)
	case f.Path:
		return name + " " + c.path(f.Value)
	default:
		return name + " " + unmasked(f.Value)
	}
}

// Retry returns the command that gives a task fresh attempts, with room for a hint.
func (c Commands) Retry(id string) string { return c.about("retry", id, `--hint "..."`, "") }

// Answer returns the command that answers a task's question, with room for the answer.
func (c Commands) Answer(id string) string { return c.about("answer", id, "", `"..."`) }

// Revise returns the command that has a landed task changed, with room for the wish.
func (c Commands) Revise(id string) string { return c.about("revise", id, "", `"..."`) }

// Tell returns the command that reaches every later step, with room for the words.
func (c Commands) Tell() string { return c.Plan(`tell "..."`) }

// Task returns a command that takes only a task, such as skip or show.
func (c Commands) Task(verb, id string) string { return c.about(verb, id, "", "") }

// Plan returns a command that takes the plan, such as report or "logs -f".
func (c Commands) Plan(verb string) string { return c.shell(c.at.Program, []string{verb, c.naming()}) }

// Plain returns a command that is about no plan, such as stop.
func (c Commands) Plain(verb string) string { return c.shell(c.at.Program, []string{verb}) }

// Explain adds to an error the command that it points to, if any.
func (c Commands) Explain(err error) error {
	if p, ok := errors.AsType[*plan.Pointer](err); ok {
		return fmt.Errorf("%w; '%s' %s", err, c.Plan(p.Verb), p.Tells)
	}
	return err
}

func (c Commands) about(verb, id, flag, text string) string {
	if strings.HasPrefix(id, "-") {
		return c.shell(c.at.Program, []string{verb, flag, c.naming(), "--", Word(id), text})
	}
	return c.shell(c.at.Program, []string{verb, Word(id), text, flag, c.naming()})
}

// naming returns the flag that names the plan, unless both the usual places and
// the last run lead to it.
func (c Commands) naming() string {
	if c.latest && c.plan.Path == c.at.Usual {
		return ""
	}
	return "--plan " + c.path(c.plan.Path)
}

// shell joins the words that are not empty.
func (c Commands) shell(program string, words []string) string {
	words = slices.DeleteFunc(words, func(w string) bool { return w == "" })
	line := Word(program) + " " + strings.Join(words, " ")
	if c.at.Folder == "" && c.at.Root != "" {
		return "cd " + Word(c.at.Root) + " && " + line
	}
	return line
}

// path writes a path from the root as a word that holds in the user's folder.
func (c Commands) path(fromRoot string) string {
	path := fromRoot
	if !filepath.IsAbs(path) {
		path = c.at.Typed(path)
	}
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return Word(path)
}

var (
	bareWord = lazy.Compile(`^[\pL\pN_./:,+@-][\pL\pN_./:,+@=%-]*$`)
	masked   = lazy.Compile(`\[masked (\w+)\]`)
)

// Word quotes text as one word, on one line that is safe to show.
func Word(text string) string {
	if bareWord().MatchString(text) {
		return text
	}
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		if escaped, err := syntax.Quote(text, syntax.LangBash); err == nil {
			return escaped
		}
	}
	// Not double quotes, within which an interactive shell expands "!".
	return "'" + strings.ReplaceAll(printable(text), "'", `'\''`) + "'"
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, text)
}

// unmasked is Word for a value from the journal, which keeps no secret: it
// lets the shell put each one back from the environment.
func unmasked(value string) string {
	var word strings.Builder
	for {
		at := masked().FindStringSubmatchIndex(value)
		if at == nil {
			break
		}
		if at[0] > 0 {
			word.WriteString(Word(value[:at[0]]))
		}
		word.WriteString(`"$` + value[at[2]:at[3]] + `"`)
		value = value[at[1]:]
	}
	if value != "" || word.Len() == 0 {
		word.WriteString(Word(value))
	}
	return word.String()
}
