// Package claudecode puts Ralph inside Claude Code: it installs the project's
// commands and Stop hook, and speaks the hook's side of the conversation.
package claudecode

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"ralph/internal/file/textfile"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

//go:embed commands
var commands embed.FS

const (
	settingsFile = ".claude/settings.json"
	hookCommand  = "ralph hook stop"
	// signature marks a command as Ralph's, which a later install may replace.
	signature = "# Written by 'ralph init --claude'"
)

// hookSteps is how many steps one call of the hook may run: checks and their
// reruns, reviews, and the landing.
const hookSteps = 8

// Install adds the commands and the Stop hook to the project at root. It returns
// the files that it wrote, and the user's own commands that it left in place of
// Ralph's. Settings that cannot be read stop it before it writes anything.
func Install(root string, stepLimit time.Duration) (written, kept []string, err error) {
	project := workspace.Folder(root)
	have, err := project.Read([]string{settingsFile, ".claude/commands/ralph-*.md"})
	if err != nil {
		return nil, nil, err
	}
	settings, err := withHook(have[settingsFile], hookSteps*cmp.Or(stepLimit, 3*time.Hour))
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w; mend it, then run 'ralph init --claude' again", settingsFile, err)
	}
	files := plan.Files{settingsFile: settings}
	names, _ := fs.Glob(commands, "commands/*.md") // the pattern is valid
	for _, name := range names {
		file := path.Join(".claude", name)
		if have[file] != nil && !strings.Contains(textfile.Text(have[file]), signature) {
			kept = append(kept, file)
		} else if files[file], err = commands.ReadFile(name); err != nil {
			return nil, nil, err
		}
	}
	for file, data := range files {
		if !bytes.Equal(data, have[file]) {
			written = append(written, file)
		}
	}
	slices.Sort(written)
	return written, kept, project.Write(files)
}

// hook is a command that Claude Code runs, and matcher a group of them.
type (
	hook struct {
		Type    string  `json:"type"`
		Command string  `json:"command"`
		Timeout float64 `json:"timeout"`
	}
	matcher struct {
		Hooks []hook `json:"hooks"`
	}
	hooks struct {
		Stop []matcher
	}
)

// withHook returns settings in which Ralph's Stop hook has at least the given
// timeout. All else stays, in its order.
func withHook(settings []byte, timeout time.Duration) ([]byte, error) {
	text := bytes.TrimSpace(textfile.Decode(settings))
	if len(text) == 0 {
		text = []byte("{}")
	}
	value, err := hujson.Parse(text)
	if err != nil {
		return nil, err
	}
	standard := value.Clone()
	standard.Standardize()
	var known *struct{ Hooks *hooks }
	if json.Unmarshal(standard.Pack(), &known) != nil || known == nil {
		return nil, errors.New("it is not an object whose hooks.Stop is a list of hooks")
	}
	at, added := place(
		known.Hooks, hook{Type: "command", Command: hookCommand, Timeout: timeout.Round(time.Second).Seconds()},
	)
	if at == "" {
		return settings, nil
	}
	encoded, _ := json.Marshal(added) // it holds only text and a number
	if err := value.Patch(fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %s}]`, at, encoded)); err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	if json.Indent(&indented, value.Pack(), "", "  ") != nil {
		return append(value.Pack(), '\n'), nil // it has comments
	}
	return append(indented.Bytes(), '\n'), nil
}

// place returns what the hooks lack for having ours, and the JSON pointer at
// which it goes; "" if they lack nothing.
func place(have *hooks, ours hook) (at string, added any) {
	stop := []matcher{{Hooks: []hook{ours}}}
	switch {
	case have == nil:
		return "/hooks", hooks{Stop: stop}
	case have.Stop == nil:
		return "/hooks/Stop", stop
	}
	for i, m := range have.Stop {
		switch j := slices.IndexFunc(m.Hooks, func(h hook) bool { return strings.Contains(h.Command, hookCommand) }); {
		case j < 0:
		case m.Hooks[j].Timeout >= ours.Timeout:
			return "", nil
		default:
			return fmt.Sprintf("/hooks/Stop/%d/hooks/%d/timeout", i, j), ours.Timeout
		}
	}
	return "/hooks/Stop/-", stop[0]
}
