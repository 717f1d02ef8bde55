package backlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/plan/frontmatter"
)

// Config is what a project's configuration says of its tasks.
type Config struct {
	Name string
	// Folder is where the backlog is, if the configuration is not in it.
	Folder string
	// Statuses are the columns of the board, from left to right.
	Statuses []string
	// Default is the status of a new task, and Prefix starts its id.
	Default, Prefix string
}

var (
	comment     = lazy.Compile(`(?m)^#[^\r\n]*`)
	statusesKey = lazy.Compile(`(?:^|[\r\n])statuses:`)
)

// ReadConfig reads a configuration; nil gives the defaults. Like Backlog.md,
// it takes each key alone, and so passes over faults in the others.
func ReadConfig(data []byte) (Config, error) {
	text := comment().ReplaceAllString(strings.TrimPrefix(textfile.Text(data), "---\n"), "")
	front := frontmatter.Read("---\n" + text + "\n---\n")
	c := Config{
		Name: front.Scalar("project_name"), Folder: front.Scalar("backlog_directory", "backlogdirectory"),
		Default: front.Scalar("default_status"), Prefix: cmp.Or(front.Scalar("task_prefix"), "task"),
	}
	entry, found := front.Find("statuses")
	if !found && statusesKey().MatchString(text) {
		return c, errors.New(`its statuses cannot be read; make each line above them "key: value", ended by LF or CRLF`)
	}
	statuses, ok := front.List(entry, true)
	if !ok {
		return c, fmt.Errorf(`line %d: statuses is not a list; write it as ["To Do", "In Progress", "Done"]`, entry.Line-1)
	}
	if c.Statuses = statuses; len(statuses) == 0 {
		c.Statuses = []string{"To Do", "In Progress", "Done"}
	}
	if c.Default == "" || c.meaning(c.Default) != plan.Open {
		open := slices.IndexFunc(c.Statuses, func(word string) bool { return c.meaning(word) == plan.Open })
		c.Default = c.Statuses[max(open, 0)]
	}
	return c, nil
}

func normal(status string) string { return strings.ToLower(strings.Join(strings.Fields(status), "")) }

// sideline returns the meaning of a status that is no stage on the way to done.
func sideline(word string) (plan.Status, bool) {
	switch status := plan.ParseStatus(strings.ReplaceAll(word, "''", "'")); normal(word) {
	case "draft", "icebox", "onhold":
		return plan.SetAside, true
	case "archived", "rejected", "duplicate":
		return plan.Cancelled, true
	case "blocked":
		return plan.Open, true
	default:
		return status, status == plan.Cancelled || status == plan.SetAside
	}
}

// doneColumn returns the place of the project's word for done. To Backlog.md
// that is the last, but boards do put the likes of "Won't Do" after it.
func (c Config) doneColumn() int {
	if i := c.column("done"); i >= 0 {
		return i
	}
	for i, word := range slices.Backward(c.Statuses) {
		if _, aside := sideline(word); !aside {
			return i
		}
	}
	return len(c.Statuses) - 1
}

// column returns the place of a status on the board, or -1.
func (c Config) column(word string) int {
	word = normal(word)
	return slices.IndexFunc(c.Statuses, func(other string) bool { return normal(other) == word })
}

// meaning reads a status by its place on the board.
func (c Config) meaning(word string) plan.Status {
	column := c.column(word)
	status, aside := sideline(word)
	switch done := c.doneColumn(); {
	case column == done:
		return plan.Done
	case aside || column < 0:
		return status
	case column > done:
		return plan.Done
	}
	return plan.Open
}
