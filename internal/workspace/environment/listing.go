package environment

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// A listing describes a file, or a folder and all in it. The top is ".".
type listing map[string]entry

type entry struct {
	Mode fs.FileMode
	// Stamp changes whenever a file or link does. A folder has none.
	Stamp uint64
}

// A scanner lists a folder. It follows no link, and passes over inner caches.
type scanner struct {
	// shared says that the files may be hard links into a package store, whose
	// change time moves with every other install.
	shared bool
	// maxFiles and maxBytes end the scan with errTooLarge, unless they are zero.
	maxFiles int
	maxBytes int64

	found listing
	bytes int64
}

var errTooLarge = errors.New("too large")

// scanPath is scan for a path that may be trusted.
func (s *scanner) scanPath(full string) (listing, error) {
	root, err := os.OpenRoot(filepath.Dir(full))
	if errors.Is(err, fs.ErrNotExist) {
		return listing{}, nil
	}
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return s.scan(root, filepath.Base(full))
}

// scan lists name. What is missing has an empty listing.
func (s *scanner) scan(root *os.Root, name string) (listing, error) {
	s.found, s.bytes = listing{}, 0
	info, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return s.found, nil
	}
	if err != nil {
		return nil, err
	}
	return s.found, s.add(root, name, ".", info)
}

func (s *scanner) add(parent *os.Root, name, key string, info fs.FileInfo) error {
	s.found[key] = entryOf(info, s.shared)
	s.bytes += info.Size()
	if s.maxFiles > 0 && (len(s.found) > s.maxFiles || s.bytes > s.maxBytes) {
		return errTooLarge
	}
	if !info.IsDir() {
		return nil
	}
	dir, err := parent.OpenRoot(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil // it has just gone, or its mode tells that it is closed
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	children, err := readDir(dir, ".")
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	prefix := key + "/"
	if key == "." {
		prefix = ""
	}
	for _, child := range children {
		if child.IsDir() && innerCache(path.Base(name), child.Name()) {
			continue
		}
		if err := s.add(dir, child.Name(), prefix+child.Name(), child); err != nil {
			return err
		}
	}
	return nil
}

func readDir(root *os.Root, name string) ([]fs.FileInfo, error) {
	f, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdir(-1)
}

func entryOf(info fs.FileInfo, shared bool) entry {
	if info.IsDir() {
		return entry{Mode: fs.ModeDir | info.Mode().Perm()}
	}
	inode, changed, links := identity(info)
	if shared && links > 1 {
		changed = 0
	}
	return entry{info.Mode(), mix(inode, uint64(changed), uint64(info.ModTime().UnixNano()), uint64(info.Size()))}
}

// mix hashes numbers in a way that is the same in every process.
func mix(numbers ...uint64) uint64 {
	var h uint64
	for _, n := range numbers {
		h = (h ^ n) * 0x9e3779b97f4a7c15
		h ^= h >> 29
	}
	return h
}

// digest changes when any file in the listing does.
func (l listing) digest() uint64 {
	sum := uint64(len(l))
	for _, e := range l {
		sum += mix(e.Stamp, uint64(e.Mode))
	}
	return sum
}

// isLink counts Windows' junctions, which Go calls irregular.
func isLink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// copyable is false for sockets, pipes and devices.
func copyable(mode fs.FileMode) bool { return mode.IsDir() || mode.IsRegular() || isLink(mode) }

// removeAll removes name even if folders in it are read-only.
func removeAll(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	// Whatever cannot be opened up here makes the second attempt fail.
	_ = fs.WalkDir(root.FS(), name, func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
	return root.RemoveAll(name)
}
