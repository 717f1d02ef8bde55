package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// state is where a CLI keeps its login, sessions and caches.
type state struct {
	needed   []string // folders that it cannot start without
	optional []string // files and folders that it writes to if they are there
}

// StateDirs returns the paths where the CLI keeps its own state, which a
// sandbox must leave writable. Some are files, and some may not exist yet.
func (a *Agent) StateDirs(environ []string) []string {
	s := a.state(a.environment(environ))
	return slices.Concat(s.needed, s.optional)
}

// state leaves out the places that are unknown for want of a home.
func (a *Agent) state(env environment) state {
	s := a.profile.stateIn(env)
	unknown := func(path string) bool { return !filepath.IsAbs(path) }
	return state{slices.DeleteFunc(s.needed, unknown), slices.DeleteFunc(s.optional, unknown)}
}

// stateIn returns the state of the CLI that p starts. Any CLI may be behind a
// user's own script, so that gets the state of those that have been used here.
func (p profile) stateIn(env environment) state {
	if p.state != nil {
		return p.state(env)
	}
	program := strings.TrimSuffix(filepath.Base(p.command[0]), ".exe")
	var used state
	for _, builtin := range builtins() {
		s := builtin.state(env)
		if builtin.command[0] == program {
			return s
		}
		for _, path := range slices.Concat(s.needed, s.optional) {
			if _, err := os.Stat(path); err == nil && !slices.Contains(used.optional, path) {
				used.optional = append(used.optional, path)
			}
		}
	}
	return used
}

// inFolder returns the state of a CLI that keeps all of it in the folder that a
// variable names, by default one in the home directory.
func inFolder(variable, inHome string) func(environment) state {
	return func(env environment) state { return state{needed: []string{env.dir(variable, inHome)}} }
}

// inMovedHome is inFolder for a variable that stands for the home directory.
func inMovedHome(variable, inHome string) func(environment) state {
	return func(env environment) state {
		return state{needed: []string{filepath.Join(env.dir(variable, ""), inHome)}}
	}
}
