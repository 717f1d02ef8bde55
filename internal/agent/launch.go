package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/proc"
)

// A launch is how one run starts.
type launch struct {
	args   []string
	stdin  string
	format string
	// sessionModel is the model to choose over ACP, where args do not name it.
	sessionModel string
	after        func(*Result) // if set, called once the process has ended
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

// launch returns how to start program for req.
func (a *Agent) launch(program string, req Request) (launch, error) {
	l := launch{args: withModel(a.profile.command, req.Model), stdin: req.Prompt, format: a.profile.format}
	if !slices.ContainsFunc(a.profile.command, func(arg string) bool { return strings.Contains(arg, modelPlaceholder) }) {
		l.sessionModel = req.Model
	}
	if !strings.HasSuffix(l.stdin, "\n") {
		l.stdin += "\n" // or an echo of its last line would run into the answer
	}
	for i, arg := range l.args {
		// A worktree may lack the script in ["python3", "./agent.py"].
		if strings.HasPrefix(arg, "./") && !isFile(filepath.Join(req.Dir, arg)) && isFile(filepath.Join(req.Root, arg)) {
			l.args[i], _ = filepath.Abs(filepath.Join(req.Root, arg))
		}
	}
	l.args[0] = program
	if a.profile.prepare != nil {
		if err := a.profile.prepare(&l, req); err != nil {
			return l, fmt.Errorf("prepare %s: %w", a.Name(), err)
		}
	}
	return l, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

const modelPlaceholder = "{model}"

// withModel fills in the placeholder. Without a model it leaves out the option
// that holds it, spelt either "--model {model}" or "--model={model}".
func withModel(command []string, model string) []string {
	args := []string{command[0]}
	for i := 1; i < len(command); i++ {
		arg := command[i]
		option := strings.HasPrefix(arg, "-")
		if model == "" {
			beforeModel := i+1 < len(command) && command[i+1] == modelPlaceholder
			if arg == modelPlaceholder || option && (beforeModel || strings.HasSuffix(arg, "="+modelPlaceholder)) {
				continue
			}
		}
		args = append(args, strings.ReplaceAll(arg, modelPlaceholder, model))
	}
	return args
}
