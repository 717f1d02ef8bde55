package view

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/journal"
)

// Place is where the user will paste a command.
type Place struct {
	// Program is the name of the binary that they use.
	Program string
	// Root is the repository's folder, and Folder the one that their shell is
	// in. An empty Folder may be anywhere, so commands first go to Root.
	Root, Folder string
	// Usual is the path of the plan that a run takes there when none is named.
	Usual string
}

// Commands words every command that a view suggests. Each can be pasted into a
// POSIX shell, and acts on the plan that is shown.
type Commands struct {
	at   Place
	plan *journal.Plan
	// last is the plan's newest run, or a zero one.
	last *journal.Run
	// latest is set unless another plan has been run since.
	latest bool
}

func commandsFor(state *journal.State, p *journal.Plan, at Place) Commands {
	at.Program = cmp.Or(at.Program, "ralph")
	newest := state.LastRun()
	return Commands{
		at: at, plan: p, last: cmp.Or(state.LastRunOf(p.ID), &journal.Run{}),
		latest: newest == nil || state.Plan(newest.Plan).Path == p.Path,
	}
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
	only := c.plan.Task(c.last.Only)
	if c.last.End.Reason != journal.ReasonComplete && (c.last.Only == "" || only.Unfinished() || only.SetAside()) {
		return c.run(c.last.Invocation.Flags)
	}
	return strings.TrimSpace(c.run(c.settings()) + " " + Line(c.last.End.Rest))
}

// RunTask returns the command that does one task, under the same settings.
func (c Commands) RunTask(id string) string {
	return c.run(append(c.settings(), journal.Flag{Name: "task", Value: id}))
}

// settings returns the last run's flags without those that chose its tasks.
func (c Commands) settings() []journal.Flag {
	return slices.DeleteFunc(slices.Clone(c.last.Invocation.Flags), func(f journal.Flag) bool { return f.Selects })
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
	if given.Program == "" { // the manual loop records no flags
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
		return name + "=" + shellWord(f.Value)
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

// Task returns a command that takes only a task, such as skip or show.
func (c Commands) Task(verb, id string) string { return c.about(verb, id, "", "") }

// Plan returns a command that takes the plan, such as report or "logs -f".
func (c Commands) Plan(verb string) string { return c.shell(c.at.Program, []string{verb, c.naming()}) }

// Plain returns a command that is about no plan, such as stop.
func (c Commands) Plain(verb string) string { return c.shell(c.at.Program, []string{verb}) }

func (c Commands) about(verb, id, flag, text string) string {
	if strings.HasPrefix(id, "-") {
		return c.shell(c.at.Program, []string{verb, flag, c.naming(), "--", shellWord(id), text})
	}
	return c.shell(c.at.Program, []string{verb, shellWord(id), text, flag, c.naming()})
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
	line := shellWord(program) + " " + strings.Join(words, " ")
	if c.at.Folder == "" && c.at.Root != "" {
		return "cd " + shellWord(c.at.Root) + " && " + line
	}
	return line
}

// path writes a path from the root as a word that holds in the user's folder.
func (c Commands) path(fromRoot string) string {
	path := fromRoot
	if c.at.Folder != "" && !filepath.IsAbs(path) {
		if rel, err := filepath.Rel(c.at.Folder, filepath.Join(c.at.Root, path)); err == nil {
			path = filepath.ToSlash(rel)
		}
	}
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return shellWord(path)
}

var (
	bareWord = regexp.MustCompile(`^[\pL\pN_./:,+@-][\pL\pN_./:,+@=%-]*$`)
	masked   = regexp.MustCompile(`\[masked (\w+)\]`)
)

// shellWord quotes text as one word, on one line that is safe to show.
func shellWord(text string) string {
	if bareWord.MatchString(text) {
		return text
	}
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		if escaped, err := syntax.Quote(text, syntax.LangBash); err == nil {
			return escaped
		}
	}
	// Not double quotes, within which an interactive shell expands "!".
	return "'" + strings.ReplaceAll(Clean(text), "'", `'\''`) + "'"
}

// unmasked is shellWord for a value from the journal, which keeps no secret: it
// lets the shell put each one back from the environment.
func unmasked(value string) string {
	var word strings.Builder
	for {
		at := masked.FindStringSubmatchIndex(value)
		if at == nil {
			break
		}
		if at[0] > 0 {
			word.WriteString(shellWord(value[:at[0]]))
		}
		word.WriteString(`"$` + value[at[2]:at[3]] + `"`)
		value = value[at[1]:]
	}
	if value != "" || word.Len() == 0 {
		word.WriteString(shellWord(value))
	}
	return word.String()
}
