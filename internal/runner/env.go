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

	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/workspace"
)

// command returns what a step's process starts from, with the variables that it sees
// besides Ralph's own. State are its agent's own folders.
func (l *Local) command(r run, state []string) (proc.Cmd, error) {
	cmd, err := r.slot.Command(workspace.Grant{Folders: []string{l.evidenceDir(r.job)}, State: state})
	if err != nil {
		return cmd, err
	}
	for _, entry := range []string{
		git.AgentEnv,
		"RALPH_TASK_ID=" + r.job.TaskID,
		"RALPH_STEP=" + r.Step.Name,
		"RALPH_ROLE=" + r.Step.Role,
		"RALPH_ATTEMPT=" + strconv.Itoa(r.job.Attempt),
		"RALPH_MODEL=" + r.Model,
		"RALPH_SLOT=" + strconv.Itoa(r.job.Slot),
		"RALPH_EVIDENCE_DIR=" + l.evidenceDir(r.job),
	} {
		cmd.Env = append(cmd.Env, strings.ReplaceAll(entry, "\x00", "")) // no variable can hold one
	}
	if path := l.config.Browser.Path; path != "" {
		cmd.Env = append(cmd.Env, "RALPH_BROWSER="+path)
	}
	if self, err := os.Executable(); err == nil { // for 'ralph browse'
		cmd.Env = append(cmd.Env, "PATH="+pathIn(cmd.Env)+string(os.PathListSeparator)+filepath.Dir(self))
	}
	if l.config.Jobs == 1 {
		return cmd, nil
	}
	port, err := l.machine.port(r.job.Slot)
	cmd.Env = append(cmd.Env, "PORT="+strconv.Itoa(port))
	return cmd, err
}

// pathIn returns the PATH of a process that has some variables besides Ralph's own.
func pathIn(env []string) string {
	for _, entry := range slices.Backward(env) {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			return path
		}
	}
	return os.Getenv("PATH")
}

// port returns a slot's own port, which was free when it was first asked for.
func (m *Machine) port(slot int) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.ports[slot] == 0 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return 0, fmt.Errorf("find a free port: %w", err)
		}
		port := listener.Addr().(*net.TCPAddr).Port
		_ = listener.Close()
		if !slices.Contains(slices.Collect(maps.Values(m.ports)), port) {
			m.ports[slot] = port
		}
	}
	return m.ports[slot], nil
}
