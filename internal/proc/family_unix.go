//go:build unix

package proc

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	grace          = 500 * time.Millisecond // between SIGTERM and SIGKILL
	killLimit      = 5 * time.Second        // for SIGKILL to take effect
	pollInterval   = 5 * time.Millisecond
	censusInterval = 200 * time.Millisecond // where orphans cannot be adopted
)

// An identity names one process for good; a pid alone may be reused.
type identity struct {
	pid     int
	started uint64
}

// A process is a row of the system's process table.
type process struct {
	identity
	parent, session int
	zombie          bool
}

// signal sends sigs to p, unless its pid has passed to another process.
func (p process) signal(sigs ...os.Signal) {
	handle, err := os.FindProcess(p.pid)
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // nothing follows from a failure
	if now, ok := inspect(p.pid); ok && now.identity == p.identity {
		for _, sig := range sigs {
			_ = handle.Signal(sig)
		}
	}
}

// A family is a command and all that it started. A zero field matches nothing.
type family struct {
	supervisor int            // its children belong
	leader     int            // its session belongs
	tagged     func(tag) bool // whoever carries such a tag belongs
	seen       map[identity]bool
}

func (f *family) claims(p process) bool {
	return f.seen[p.identity] ||
		f.supervisor != 0 && p.parent == f.supervisor ||
		f.leader != 0 && p.session == f.leader ||
		f.tagged != nil && f.tagged(tagOf(p.pid))
}

// members reads the process table. It remembers whom it found, and so knows
// them after their parents have gone.
func (f *family) members() []process {
	var found []process
	others := map[int][]process{} // by parent
	for _, p := range processes() {
		switch {
		case p.pid == os.Getpid(): // an orphan may have started this Ralph
		case f.claims(p):
			found = append(found, p)
		default:
			others[p.parent] = append(others[p.parent], p)
		}
	}
	f.seen = map[identity]bool{}
	for i := 0; i < len(found); i++ {
		f.seen[found[i].identity] = true
		found = append(found, others[found[i].pid]...)
	}
	return found
}

func (f *family) extinct() bool {
	return !slices.ContainsFunc(f.members(), func(p process) bool { return !p.zombie })
}

// end asks every member to exit, and after the grace kills them until gone
// reports true.
func (f *family) end(gone func() bool) error {
	if gone() {
		return nil
	}
	for _, p := range f.members() {
		p.signal(syscall.SIGTERM, syscall.SIGCONT)
	}
	for start := time.Now(); !gone(); time.Sleep(pollInterval) {
		if time.Since(start) < grace {
			continue
		}
		left := f.members()
		for _, p := range left {
			p.signal(syscall.SIGKILL)
		}
		if len(left) > 0 && time.Since(start) > grace+killLimit {
			return fmt.Errorf("process %d cannot be killed; end it yourself", left[0].pid)
		}
	}
	return nil
}
