package environment

import (
	"bytes"
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// A relocation turns paths in the checkout into paths in a copy. Its longest
// origins come first.
type relocation []move

type move struct{ from, to string }

func (e *Environment) relocation(dir string) relocation {
	if e.root == "" {
		return nil
	}
	// The copy itself and git's folder may lie in the checkout, and stay put.
	gitDir := filepath.Join(e.root, ".git")
	r := relocation{{e.root, dir}, {dir, dir}, {gitDir, gitDir}}
	for name, src := range e.sources {
		if _, inside := within(e.root, src.from); !inside {
			r = append(r, move{src.from, filepath.Join(dir, name)})
		}
	}
	for _, alias := range e.aliases {
		r = append(r, move{alias.from, filepath.Join(dir, alias.to)})
	}
	slices.SortStableFunc(r, func(a, b move) int { return cmp.Compare(len(b.from), len(a.from)) })
	return r
}

// path relocates an absolute path, even one that gets to the checkout by links.
func (r relocation) path(full string) string {
	resolved, _ := filepath.EvalSymlinks(full) // empty if it leads nowhere
	for _, candidate := range []string{full, resolved} {
		for _, m := range r {
			if rel, ok := within(m.from, candidate); ok {
				return filepath.Join(m.to, rel)
			}
		}
	}
	return full
}

// link returns the target for a copy of the link at full.
func (r relocation) link(full, target string) string {
	if filepath.IsAbs(target) {
		return r.path(target)
	}
	for _, m := range r {
		folder, inside := within(m.from, filepath.Dir(full))
		if inside && filepath.IsLocal(filepath.Join(folder, target)) {
			return target
		}
	}
	return r.path(filepath.Join(filepath.Dir(full), target))
}

// spellings are the ways in which files write a path.
var spellings = []func(string) string{
	func(p string) string { return p },
	filepath.ToSlash,
	func(p string) string { return (&url.URL{Path: filepath.ToSlash(p)}).EscapedPath() },
	func(p string) string { return strings.ReplaceAll(p, `\`, `\\`) },
}

// text relocates every whole path in s.
func (r relocation) text(s string) string {
	var present []move
	for _, m := range r {
		for _, spell := range spellings {
			if from := spell(m.from); strings.Contains(s, from) {
				present = append(present, move{from, spell(m.to)})
			}
		}
	}
	if len(present) == 0 {
		return s
	}
	var out strings.Builder
	for i := 0; i < len(s); {
		n := slices.IndexFunc(present, func(m move) bool {
			return strings.HasPrefix(s[i:], m.from) && !continuesPath(s[:i]) && !inName(s, i+len(m.from))
		})
		if n < 0 {
			out.WriteByte(s[i])
			i++
			continue
		}
		out.WriteString(present[n].to)
		i += len(present[n].from)
	}
	return out.String()
}

// continuesPath reports whether before ends in the midst of a path. A flag such
// as -I is no path.
func continuesPath(before string) bool {
	n := len(before)
	isFlag := n >= 2 && before[n-2] == '-' && !inName(before, n-3)
	return inName(before, n-1) && !isFlag
}

// inName reports whether s[i] can be part of a file's name.
func inName(s string, i int) bool {
	if i < 0 || i >= len(s) {
		return false
	}
	c := rune(s[i])
	return c > unicode.MaxASCII || unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("._-+@~%", c)
}

// maxShebang is the longest first line that every kernel reads whole.
const maxShebang = 127

// file relocates the paths in a text file.
func (r relocation) file(data []byte) []byte {
	if bytes.IndexByte(data, 0) >= 0 {
		return data
	}
	first, _, _ := strings.Cut(string(data), "\n")
	moved := r.text(string(data))
	line, rest, _ := strings.Cut(moved, "\n")
	python, isScript := strings.CutPrefix(line, "#!")
	unusable := len(line) > maxShebang || strings.Contains(line, " ")
	if isScript && line != first && unusable && !strings.Contains(first, " ") && strings.Contains(first, "python") {
		// Both the shell and Python can read these lines.
		moved = "#!/bin/sh\n'''exec' " + quote(python) + ` "$0" "$@"` + "\n' '''\n" + rest
	}
	return []byte(moved)
}

// namesItsPlace reports whether installers write absolute paths into a file of
// this name. No other file among dependencies is read.
func namesItsPlace(name string) bool {
	base, folder := path.Base(name), path.Base(path.Dir(name))
	switch folder {
	case "bin", ".bin", "Scripts", "node_modules", "site-packages", ".bundle":
		return true
	}
	return base == "pyvenv.cfg" || base == "direct_url.json" || base == "RECORD"
}

// Vars returns the KEY=value pairs that a process in the copy needs on top of
// Ralph's own environment.
func (c *Copy) Vars() []string { return slices.Clip(c.vars) }

func (c *Copy) movedVars() []string {
	var vars []string
	for _, pair := range os.Environ() {
		key, value, _ := strings.Cut(pair, "=")
		if describesUser(key) {
			continue
		}
		parts := strings.Split(c.moves.text(value), string(filepath.ListSeparator))
		for i, part := range parts {
			if filepath.IsAbs(part) {
				parts[i] = c.moves.path(part)
			}
		}
		if c.env.activated != "" && strings.EqualFold(key, "PATH") { // it may have been reached by a shim
			parts = slices.Insert(parts, 0, filepath.Dir(interpreterOf(filepath.Join(c.dir, c.env.activated))))
		}
		if moved := strings.Join(parts, string(filepath.ListSeparator)); moved != value {
			vars = append(vars, key+"="+moved)
		}
	}
	for _, p := range c.env.projects {
		vars = append(vars, p.manager.vars...)
	}
	slices.Sort(vars)
	return slices.Compact(vars)
}

// describesUser reports whether a variable says where the user's own things are,
// even when those lie in the checkout.
func describesUser(key string) bool {
	prefix, _, _ := strings.Cut(key, "_")
	return slices.Contains([]string{"", "HOME", "PWD", "OLDPWD", "TMPDIR", "XDG", "GIT", "RALPH", "SSH"}, prefix)
}
