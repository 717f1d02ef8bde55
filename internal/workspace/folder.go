package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/file/atomicfile"
	"ralph/internal/plan"
	"ralph/internal/proc/crashpoint"
)

// Folder is the root of a working tree, for reading and writing the files
// that Ralph keeps there. Paths are slash-separated and relative to it.
type Folder string

// Path returns where a file is on disk.
func (f Folder) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(string(f), filepath.FromSlash(name))
}

// Glob returns the files that match any of the doublestar patterns.
func (f Folder) Glob(patterns []string) ([]string, error) {
	var names []string
	for _, pattern := range patterns {
		dir, rest := doublestar.SplitPattern(pattern)
		matches, err := doublestar.Glob(os.DirFS(f.Path(dir)), rest, doublestar.WithFilesOnly())
		if err != nil {
			return nil, fmt.Errorf("find %s: %w", pattern, err)
		}
		for _, match := range matches {
			names = append(names, path.Join(dir, match))
		}
	}
	return names, nil
}

// Read returns the files that match any of the doublestar patterns.
func (f Folder) Read(patterns []string) (plan.Files, error) {
	names, err := f.Glob(patterns)
	if err != nil {
		return nil, err
	}
	files := plan.Files{}
	for _, name := range names {
		if files[name], err = f.File(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// File returns a file's content, or nil if there is no such file. Of a file
// that is too large to be a plan, it returns just enough to tell.
func (f Folder) File(name string) ([]byte, error) {
	info, err := os.Stat(f.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, err
	}
	file, err := os.Open(f.Path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, min(info.Size(), plan.MaxFileSize+1))
	n, err := file.ReadAt(data, 0)
	if n > 0 {
		err = nil // the file shrank meanwhile
	}
	return data[:n], err
}

// Spellings returns the files whose name differs from this one in letter case at most.
func (f Folder) Spellings(name string) (names []string) {
	dir, base := path.Split(name)
	entries, _ := os.ReadDir(f.Path(dir)) // without the folder there is no such file
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), base) {
			names = append(names, dir+entry.Name())
		}
	}
	return names
}

// Irregular reports whether something other than a plain file has that name,
// such as a folder or a link.
func (f Folder) Irregular(name string) bool {
	info, err := os.Lstat(f.Path(name))
	return err == nil && !info.Mode().IsRegular()
}

// Write makes the files hold the given content, and removes those that are
// nil. It does not touch one that is right already.
func (f Folder) Write(files plan.Files) error { return f.write(files, atomicfile.Write) }

func (f Folder) write(files plan.Files, replace func(string, []byte, fs.FileMode) error) error {
	for name, want := range files {
		have, err := f.File(name)
		switch {
		case err != nil:
		case Same(have, want):
		case want == nil:
			err = remove(f.Path(name))
		default:
			err = replace(f.Path(name), want, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func remove(path string) error {
	defer crashpoint.Around("remove", path)()
	return os.Remove(path)
}

// Same reports whether two contents are equal, telling empty from absent.
func Same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// SameFolder reports whether two paths lead to one folder.
func SameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Inside returns those of files that lie within the working tree. A plan may
// be kept outside it.
func Inside(files plan.Files) plan.Files {
	inside := plan.Files{}
	for name, data := range files {
		if filepath.IsLocal(name) {
			inside[name] = data
		}
	}
	return inside
}

// Matches reports whether a file matches any of the doublestar patterns.
func Matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// Absent returns files as they are once all are removed.
func Absent(files plan.Files) plan.Files {
	gone := plan.Files{}
	for name := range files {
		gone[name] = nil
	}
	return gone
}

// behindLink reports whether a link is among the folders on the way to a file.
func (f Folder) behindLink(name string) bool {
	for dir := path.Dir(filepath.ToSlash(name)); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Readlink(f.Path(dir)); err == nil {
			return true
		}
	}
	return false
}

// leadsOut reports whether a link on the way to a path leaves the folder.
func (f Folder) leadsOut(name string) bool {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return true
	}
	defer root.Close()
	_, err = root.Stat(name)
	return err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// makeRelative rewrites a link that names the folder's own path. Left so, it would lead
// from any other copy, a clean room included, back to files that need not land.
func (f Folder) makeRelative(link string) error {
	place := f.Path(link)
	target, err := os.Readlink(place)
	if err != nil || !filepath.IsAbs(target) {
		return err
	}
	if within, _ := filepath.Rel(string(f), target); !filepath.IsLocal(within) { // "" on another volume
		return nil
	}
	relative, err := filepath.Rel(filepath.Dir(place), target)
	if err != nil {
		return err
	}
	if err := os.Remove(place); err != nil {
		return err
	}
	return os.Symlink(relative, place)
}
