package environment

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// A listing describes a file, or a folder and all in it. The top is ".".
type listing map[string]entry

type entry struct {
	Mode fs.FileMode
	// Stamp changes whenever a file or link does. A folder has none.
	Stamp uint64
}

// A scanner lists one folder. It follows no link, and passes over inner caches.
type scanner struct {
	// shared says that the files may be hard links into a package store, whose
	// change time moves with every other install.
	shared bool
	// maxFiles and maxBytes end the scan with errTooLarge, unless they are zero.
	maxFiles int
	maxBytes int64

	group errgroup.Group
	mu    sync.Mutex
	found listing
	bytes int64
}

// noWait keeps a pipe that was put in a file's place from blocking an open. It
// also saves the system calls with which Go would try the flag itself.
const noWait = syscall.O_NONBLOCK

// workers returns how many folders are read or written at once.
func workers() int { return min(runtime.GOMAXPROCS(0), 8) }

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
	s.found = listing{}
	info, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return s.found, nil
	}
	if err != nil {
		return nil, err
	}
	s.group.SetLimit(workers())
	if err := s.note([]fs.FileInfo{info}, func(string) string { return "." }); err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return s.found, nil
	}
	err = s.enter(root, name, "")
	return s.found, cmp.Or(s.group.Wait(), err)
}

// enter lists what is in a folder, under keys that begin with prefix. If a worker
// is free, it leaves that to the worker.
func (s *scanner) enter(parent *os.Root, name, prefix string) error {
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return unlessUnreadable(err) // it has just gone, or its mode tells that it is closed
	}
	list := func() error {
		defer dir.Close()
		children, err := readDir(dir, ".")
		if err != nil {
			return unlessUnreadable(err)
		}
		children = slices.DeleteFunc(children, func(child fs.FileInfo) bool {
			return child.IsDir() && innerCache(path.Base(name), child.Name())
		})
		if err := s.note(children, func(name string) string { return prefix + name }); err != nil {
			return err
		}
		for _, child := range children {
			if !child.IsDir() {
				continue
			}
			if err := s.enter(dir, child.Name(), prefix+child.Name()+"/"); err != nil {
				return err
			}
		}
		return nil
	}
	if s.group.TryGo(list) {
		return nil
	}
	return list()
}

func (s *scanner) note(infos []fs.FileInfo, key func(name string) string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, info := range infos {
		s.found[key(info.Name())] = entryOf(info, s.shared)
		s.bytes += info.Size()
	}
	if s.maxFiles > 0 && (len(s.found) > s.maxFiles || s.bytes > s.maxBytes) {
		return errTooLarge
	}
	return nil
}

func readDir(root *os.Root, name string) ([]fs.FileInfo, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|noWait, 0)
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
	return entry{info.Mode(), stampOf(info, shared)}
}

func stampOf(info fs.FileInfo, shared bool) uint64 {
	inode, changed, links := identity(info)
	if shared && links > 1 {
		changed = 0
	}
	return mix(inode, uint64(changed), uint64(info.ModTime().UnixNano()), uint64(info.Size()))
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
