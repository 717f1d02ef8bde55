package runner

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/secret"
)

// Masker returns a masker for the secrets among all that a step may see.
func Masker(c *config.Config) *secret.Masker {
	all := os.Environ()
	for _, spec := range c.Agents {
		for name, value := range spec.Env {
			all = append(all, name+"="+value)
		}
	}
	return secret.New(all)
}

// env returns the variables that a step sees besides Ralph's own.
func (l *Local) env(r run) ([]string, error) {
	env := []string{
		git.AgentEnv,
		"RALPH_TASK_ID=" + r.job.TaskID,
		"RALPH_STEP=" + r.Step.Name,
		"RALPH_ROLE=" + r.Step.Role,
		"RALPH_ATTEMPT=" + strconv.Itoa(r.job.Attempt),
		"RALPH_MODEL=" + r.Model,
		"RALPH_SLOT=" + strconv.Itoa(r.job.Slot),
		"RALPH_EVIDENCE_DIR=" + l.evidenceDir(r.job),
	}
	for i, entry := range env {
		env[i] = strings.ReplaceAll(entry, "\x00", "") // no variable can hold one
	}
	env = append(env, r.slot.Env()...)
	if path := l.Config.Browser.Path; path != "" {
		env = append(env, "RALPH_BROWSER="+path)
	}
	if self, err := os.Executable(); err == nil { // for 'ralph browse'
		env = append(env, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(self))
	}
	if l.Config.Jobs > 1 {
		port, err := l.machine().port(r.job.Slot)
		if err != nil {
			return nil, err
		}
		env = append(env, "PORT="+strconv.Itoa(port))
	}
	return env, nil
}

// port returns a slot's own port, which was free when it was first asked for.
func (l *Local) port(slot int) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.ports[slot] == 0 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return 0, fmt.Errorf("find a free port: %w", err)
		}
		port := listener.Addr().(*net.TCPAddr).Port
		_ = listener.Close()
		if l.ports == nil {
			l.ports = map[int]int{}
		}
		if !slices.Contains(slices.Collect(maps.Values(l.ports)), port) {
			l.ports[slot] = port
		}
	}
	return l.ports[slot], nil
}

// writable returns what a step may write to, or nil if it is not confined. The
// agent is nil for a check.
func (l *Local) writable(r run, a *agent.Agent) []string {
	paths := r.slot.Writable()
	if paths == nil {
		return nil
	}
	if a != nil {
		paths = append(paths, a.StateDirs(os.Environ())...)
	}
	return append(paths, l.evidenceDir(r.job))
}
