// Package sandbox decides what a confined step may write to. Package proc
// enforces it.
//
// Landlock can only allow, and a grant covers all that is below it. So a folder
// that holds a closed one, as /tmp may hold the checkout, is replaced by its
// other entries, and nothing new can be made in the folder itself.
package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/proc"
)

// Available returns why the sandbox cannot be enforced here, or nil.
func Available() error { return proc.SandboxAvailable() }

// Options describe the sandbox of a run.
type Options struct {
	// Closed are the folders that no grant may cover: the user's checkouts, their
	// git folders and hooks, and the folder of all slots and clean rooms. They
	// need not exist yet.
	Closed []string
	// Extra are the user's own grants. One may start with ~/, and a relative one
	// starts at Root. One that is missing is made, as a folder.
	Extra []string
	Root  string
}

// A Policy is the sandbox of a run. It is safe for concurrent use, and a nil
// Policy confines nothing.
type Policy struct {
	closed []string
	shared Grant // what every step gets
	// tempOpen is false if a step cannot make files in the user's TMPDIR.
	tempOpen bool
}

// New works out what all steps may write to. It makes the caches of installed
// tools, since a confined tool cannot.
func New(o Options) *Policy {
	home, _ := os.UserHomeDir() // without one, there are no caches in it
	config, _ := os.UserConfigDir()
	p := &Policy{closed: foreseen(o.Closed)}
	p.openTemp(slices.Concat(p.closed, resolved(home, config)))
	if filepath.IsAbs(home) {
		p.openCaches(home)
	}
	for _, path := range o.Extra {
		if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
			path = filepath.Join(home, rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(o.Root, path)
		}
		_ = os.MkdirAll(path, 0o755) // it may be a file
		p.open(p.closed, path)
	}
	p.shared.Writable = outermost(p.shared.Writable)
	return p
}

// open grants as much of each path as can be without any of closed.
func (p *Policy) open(closed []string, paths ...string) {
	for _, path := range resolved(paths...) {
		p.shared.Writable = append(p.shared.Writable, around(path, closed)...)
	}
}

// openTemp grants the temporary folders, apart from what is personal in them.
func (p *Policy) openTemp(personal []string) {
	for _, dir := range resolved(os.TempDir()) {
		if !within(dir, p.closed) {
			p.tempOpen = !holdsAny(dir, personal)
			p.open(personal, dir)
		}
	}
	for _, dir := range resolved("/tmp", "/var/tmp", "/dev/shm", os.Getenv("XDG_RUNTIME_DIR")) {
		if !holdsAny(dir, personal) {
			p.open(nil, dir)
		}
	}
}

// A Step is the places of one command.
type Step struct {
	// Folders are granted as they are, even within a closed folder: the step's
	// slot or clean room, and where it leaves its evidence.
	Folders []string
	// State are the agent's own folders and files, such as ~/.claude. They need
	// not exist yet.
	State []string
	// Temp is made and becomes the step's TMPDIR if the user's cannot be granted.
	// It must lie outside Folders, where a step could swap it for a link. The
	// caller removes it along with the slot.
	Temp string
}

// A Grant is what to run a step with.
type Grant struct {
	Writable []string // for proc.Cmd; nil means not confined
	Env      []string // to add to the step's environment
}

// Grant returns what a step may write to.
func (p *Policy) Grant(s Step) (Grant, error) {
	if p == nil {
		return Grant{}, nil
	}
	g := Grant{Writable: append([]string{}, s.Folders...), Env: slices.Clone(p.shared.Env)}
	for _, path := range foreseen(s.State) {
		g.Writable = append(g.Writable, around(path, p.closed)...)
	}
	if !p.tempOpen {
		if err := os.MkdirAll(s.Temp, 0o700); err != nil {
			return Grant{}, fmt.Errorf("make a temporary folder: %w", err)
		}
		g.Writable, g.Env = append(g.Writable, s.Temp), append(g.Env, "TMPDIR="+s.Temp)
	}
	g.Writable = append(g.Writable, p.shared.Writable...)
	return g, nil
}
