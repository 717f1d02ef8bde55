// Package secret knows the secrets of a run, from the environment and from the
// user's .env files, and keeps their values out of logs, prompts and commits.
package secret

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"sync/atomic"
)

// A Secret is a value, and the name of the variable that holds it.
type Secret struct {
	Name  string
	value string
}

// String returns the name, so that printing a Secret gives nothing away.
func (s Secret) String() string { return s.Name }

// A Masker replaces each secret with "[masked NAME]". It is safe for concurrent
// use, and a nil Masker knows no secrets.
type Masker struct {
	known atomic.Pointer[known]
	// files is where more secrets may turn up, or nil.
	files *watch
}

// known is the secrets of one moment. It never changes.
type known struct {
	secrets []spelling // longest first, so that one which holds another goes whole
	// sought is what a Search looks for. It includes what is not masked because
	// HEAD holds it, since the base of a piece of work may not.
	sought []Secret
}

func (m *Masker) now() *known {
	if m == nil {
		return &known{}
	}
	return m.known.Load()
}

// A spelling is one way in which a secret may be written.
type spelling struct {
	name  string
	value []byte
}

// New returns a Masker for the secrets in environ, a list of NAME=value.
func New(environ []string) *Masker {
	m := &Masker{}
	m.known.Store(newKnown(inEnviron(environ), nil))
	return m
}

func inEnviron(environ []string) (found []Secret) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		for _, part := range secretParts(name, value) {
			found = append(found, Secret{name, part})
		}
	}
	return found
}

// newKnown masks all secrets but those with a public one's value.
func newKnown(all, public []Secret) *known {
	slices.SortFunc(all, func(a, b Secret) int {
		return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.Name, b.Name))
	})
	k := &known{sought: slices.CompactFunc(all, sameValue)}
	for _, s := range k.sought {
		if slices.ContainsFunc(public, func(p Secret) bool { return sameValue(p, s) }) {
			continue
		}
		for _, form := range spellings(s.value) {
			k.secrets = append(k.secrets, spelling{s.Name, []byte(form)})
		}
	}
	slices.SortStableFunc(k.secrets, func(a, b spelling) int { return len(b.value) - len(a.value) })
	return k
}

func sameValue(a, b Secret) bool { return a.value == b.value }

// Mask returns text without its secrets.
func (m *Masker) Mask(text string) string {
	k := m.now()
	if len(k.secrets) == 0 {
		return text
	}
	masked, _ := k.mask(nil, []byte(text), len(text))
	return string(masked)
}

// Find returns the sorted names of the variables whose secret occurs in text.
func (m *Masker) Find(text string) []string { return m.FindNew("", text) }

// FindNew is Find for the secrets that occur in after, and not in before.
func (m *Masker) FindNew(before, after string) []string {
	var names []string
	for _, s := range m.now().secrets {
		if strings.Contains(after, string(s.value)) && !strings.Contains(before, string(s.value)) {
			names = append(names, s.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// MaskEdit returns a file as an edit left it, masked if the edit added a secret.
// One that held its secrets before keeps them.
func (m *Masker) MaskEdit(before, after []byte) []byte {
	if len(m.Find(string(after))) > len(m.Find(string(before))) {
		return []byte(m.Mask(string(after)))
	}
	return after
}

// mask appends text[:limit] to out, masked. It goes past limit to the end of a
// secret that starts before it, and returns the text that it did not use.
func (k *known) mask(out, text []byte, limit int) (masked, rest []byte) {
	// next holds where each secret occurs next, so no stretch is searched twice.
	next := slices.Repeat([]int{-1}, len(k.secrets))
	pos := 0
	for pos < limit {
		first := 0
		for i, s := range k.secrets {
			if next[i] < pos {
				next[i] = len(text)
				if at := bytes.Index(text[pos:], s.value); at >= 0 {
					next[i] = pos + at
				}
			}
			if next[i] < next[first] {
				first = i
			}
		}
		if next[first] >= limit {
			return append(out, text[pos:limit]...), text[limit:]
		}
		out = append(out, text[pos:next[first]]...)
		out = append(out, "[masked "+k.secrets[first].name+"]"...)
		pos = next[first] + len(k.secrets[first].value)
	}
	return out, text[pos:]
}

// undecided returns the position from which text could be the start of a
// secret that has yet to end.
func (k *known) undecided(text []byte) int {
	from := len(text)
	for _, s := range k.secrets {
		for i := max(0, len(text)-len(s.value)+1); i < from; i++ {
			if text[i] == s.value[0] && bytes.HasPrefix(s.value, text[i:]) {
				from = i
			}
		}
	}
	return from
}

// Writer returns a writer that masks what it passes to w, even a secret split
// between writes. It holds back only bytes that may start a secret; Close
// passes those on, and does not close w. It is not safe for concurrent use.
func (m *Masker) Writer(w io.Writer) io.WriteCloser {
	k := m.now()
	if len(k.secrets) == 0 {
		return plain{w}
	}
	return &writer{known: k, to: w}
}

type plain struct{ io.Writer }

func (plain) Close() error { return nil }

type writer struct {
	known     *known
	to        io.Writer
	held, out []byte
}

func (w *writer) Write(p []byte) (int, error) {
	const piece = 32 << 10 // bounds the buffers, however large p is
	written := 0
	for chunk := range slices.Chunk(p, piece) {
		w.held = append(w.held, chunk...)
		if err := w.pass(w.known.undecided(w.held)); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

func (w *writer) Close() error { return w.pass(len(w.held)) }

func (w *writer) pass(limit int) error {
	if limit == 0 {
		return nil
	}
	var rest []byte
	w.out, rest = w.known.mask(w.out[:0], w.held, limit)
	w.held = append(w.held[:0], rest...)
	_, err := w.to.Write(w.out)
	return err
}
