package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ralph/internal/check/guard"
	"ralph/internal/git"
)

// Caps on what is copied aside each time the checkout is taken.
const (
	maxAsideFile  = 16 << 20
	maxAsideTotal = 256 << 20
	maxAsideCount = 10_000
)

// aside keeps copies of the user's untracked files, which git cannot bring
// back after an agent's git clean.
type aside struct {
	root, copies Folder
	protect      []string
	// seen holds each copied file as it was last seen in the checkout.
	seen map[string]stamp
}

// stamp tells that a file has changed without reading it.
type stamp struct {
	size int64
	time time.Time
}

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime()} }

func (s stamp) equal(t stamp) bool { return s.size == t.size && s.time.Equal(t.time) }

// fill replaces the copies with those of theirs. Ignored folders, which a
// build can make again, are left out.
func (a *aside) fill(status git.Status, theirs pathSet) error {
	if err := os.RemoveAll(string(a.copies)); err != nil {
		return fmt.Errorf("clear %s: %w", a.copies, err)
	}
	a.seen = map[string]stamp{}
	total := int64(0)
	for _, c := range status.Changes {
		info, err := os.Lstat(a.root.Path(c.Path))
		if !theirs[c.Path] || err != nil || info.IsDir() || info.Size() > maxAsideFile {
			continue
		}
		if total += info.Size(); (total > maxAsideTotal || len(a.seen) >= maxAsideCount) && !a.protects(c.Path) {
			continue
		}
		switch err := copyFile(a.root.Path(c.Path), a.copies.Path(c.Path)); {
		case errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fmt.Errorf("copy your untracked file %s aside: %w", c.Path, err)
		default:
			a.seen[c.Path] = stampOf(info)
		}
	}
	return nil
}

// recall takes up the copies of a run that was last alive at the given time.
func (a *aside) recall(alive time.Time) error {
	a.seen = map[string]stamp{}
	err := fs.WalkDir(os.DirFS(string(a.copies)), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		info, err := os.Lstat(a.root.Path(name))
		if err != nil || !info.ModTime().After(alive) && d.Type().IsRegular() {
			info, err = d.Info()
		}
		if err == nil {
			a.seen[name] = stampOf(info)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (a *aside) protects(name string) bool {
	return len(guard.Protected([]string{name}, a.protect)) > 0
}

// restore brings back the files that have vanished, and the protected ones
// that have changed. Any other change may be the user's own, and stays.
func (a *aside) restore() (tampered, warnings []string, err error) {
	for name, seen := range a.seen {
		info, statErr := os.Lstat(a.root.Path(name))
		if statErr == nil && stampOf(info).equal(seen) {
			continue
		}
		if statErr == nil && (a.intact(name) || !a.protects(name)) {
			if a.seen[name] = stampOf(info); !a.intact(name) {
				was, err := a.keep(name)
				if err != nil {
					return nil, nil, err
				}
				warnings = append(
					warnings,
					fmt.Sprintf(
						"your file %s changed during a step; the change is in no commit, and the file as it was is at %s", name, was,
					),
				)
			}
			continue
		}
		if a.protects(name) {
			tampered = append(tampered, name)
		} else {
			warnings = append(warnings, "your untracked file "+name+" vanished during a step, and was restored")
		}
		if err := copyFile(a.copies.Path(name), a.root.Path(name)); err != nil {
			return nil, nil, fmt.Errorf("restore your file %s from %s: %w", name, a.copies, err)
		}
		if info, err := os.Lstat(a.root.Path(name)); err == nil {
			a.seen[name] = stampOf(info)
		}
	}
	return tampered, warnings, nil
}

// keep puts the copy of a file where the next fill does not remove it, and
// returns that path.
func (a *aside) keep(name string) (string, error) {
	data, err := a.copies.File(name)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(data)
	path := filepath.Join(filepath.Dir(string(a.copies)), "originals", hex.EncodeToString(digest[:4]), name)
	return path, copyFile(a.copies.Path(name), path)
}

func (a *aside) intact(name string) bool {
	have, _ := a.root.File(name) // a file that cannot be read is not intact
	want, _ := a.copies.File(name)
	return Same(have, want)
}
