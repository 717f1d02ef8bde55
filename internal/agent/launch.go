package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/proc"
)

// A launch is how one run starts.
type launch struct {
	args   []string
	env    environment
	stdin  string
	format string
	// scratch is a private folder that lasts as long as the run, once it is needed.
	scratch string
	// session is what to choose over ACP, where args do not name it.
	session acpChoices
	servers []string      // the MCP servers that it is given, by name
	after   func(*Result) // if set, called once the process has ended
}

// program returns the path of the agent's program, or why it cannot start.
func (a *Agent) program(root string, env environment) (string, *Problem) {
	name := a.profile.command[0]
	path := name
	if !filepath.IsAbs(name) && filepath.Base(name) != name {
		// Joined with an empty root the name would lose its "./".
		path, _ = filepath.Abs(filepath.Join(root, name))
	}
	found, err := proc.LookPath(path)
	if err != nil {
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
			return "", &Problem{What: name + " is not an executable file", Cure: "make it one with chmod +x"}
		}
		return "", &Problem{What: "command " + name + " was not found", Cure: a.profile.install}
	}
	if p := a.profile.provider; p != nil && !a.profile.custom {
		return found, p.check(env)
	}
	return found, nil
}

// build sets how to start program for req.
func (l *launch) build(p profile, program string, req Request) error {
	req.Effort = req.Effort.within(p.efforts)
	l.stdin, l.format = req.Prompt, p.format
	if !strings.HasSuffix(l.stdin, "\n") {
		l.stdin += "\n" // or an echo of its last line would run into the answer
	}
	values, err := l.values(p.command, req)
	if err != nil {
		return err
	}
	l.args = p.command.fill(values)
	for i, arg := range l.args {
		// A worktree may lack the script in ["python3", "./agent.py"].
		if strings.HasPrefix(arg, "./") && !isFile(filepath.Join(req.Dir, arg)) && isFile(filepath.Join(req.Root, arg)) {
			l.args[i], _ = filepath.Abs(filepath.Join(req.Root, arg))
		}
	}
	l.args[0] = program
	if !p.command.takes(modelPlaceholder) {
		l.session.model = req.Model
	}
	if !p.command.takes(effortPlaceholder) {
		l.session.effort = req.Effort
	}
	if p.effortVariable != "" && req.Effort != "" {
		l.env[p.effortVariable] = string(req.Effort)
	}
	if p.prepare == nil {
		return nil
	}
	return p.prepare(l, req)
}

// values returns what the placeholders of c stand for, and writes the files that they name.
func (l *launch) values(c command, req Request) (values map[string]string, err error) {
	values = map[string]string{modelPlaceholder: req.Model, effortPlaceholder: string(req.Effort)}
	if c.takes(promptPlaceholder) {
		if values[promptPlaceholder], err = l.write("prompt.md", []byte(l.stdin)); err != nil {
			return nil, err
		}
		l.stdin = "" // a CLI that reads both would get the prompt twice
	}
	if c.takes(mcpPlaceholder) && req.MCPConfig != "" {
		if values[mcpPlaceholder], err = l.writeServers(filepath.Join(req.Root, req.MCPConfig)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// path returns the path of a file in the run's private folder.
func (l *launch) path(name string) (string, error) {
	if l.scratch == "" {
		dir, err := os.MkdirTemp("", "ralph-agent-")
		if err != nil {
			return "", fmt.Errorf("make a temporary folder: %w", err)
		}
		l.scratch = dir
	}
	return filepath.Abs(filepath.Join(l.scratch, name))
}

// write puts a file in the run's private folder, and returns its path.
func (l *launch) write(name string, data []byte) (string, error) {
	path, err := l.path(name)
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, data, 0o600)
}

func (l *launch) writeJSON(name string, value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("encode %s: %w", name, err)
	}
	return l.write(name, data)
}

func (l *launch) close() {
	if l.scratch != "" {
		_ = os.RemoveAll(l.scratch) // the system clears what is left
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
