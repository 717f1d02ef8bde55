package tui

import (
	"slices"
	"strings"
	"sync"
)

// tail keeps the last lines written to it. Every write must end a line. It is
// safe for concurrent use.
type tail struct {
	mu    sync.Mutex
	ring  []string
	total int
}

func newTail(size int) *tail { return &tail{ring: make([]string, size)} }

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range strings.Lines(string(p)) {
		t.ring[t.total%len(t.ring)] = strings.TrimSuffix(line, "\n")
		t.total++
	}
	return len(p), nil
}

// span returns the number of the oldest line kept, and that of the next to come.
func (t *tail) span() (first, end int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return max(0, t.total-len(t.ring)), t.total
}

// before returns up to n lines that precede line number end.
func (t *tail) before(end, n int) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for i := min(end, t.total) - 1; i >= max(0, t.total-len(t.ring)) && len(lines) < n; i-- {
		lines = append(lines, t.ring[i%len(t.ring)])
	}
	slices.Reverse(lines)
	return lines
}
