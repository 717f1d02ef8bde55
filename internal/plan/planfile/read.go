package planfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"ralph/internal/lazy"
	"ralph/internal/plan"
)

// absent reports whether an error means that there is no such file.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// named returns a test of a path by its last element.
func named(wanted func(name string) bool) func(file string) bool {
	return func(file string) bool { return wanted(path.Base(file)) }
}

// listFolder returns the wanted files in a folder. A last element "*" stands for every subfolder.
func listFolder(root, dir string, wanted func(file string) bool) (files []string, err error) {
	dirs := []string{dir}
	if parent, ok := strings.CutSuffix(dir, "/*"); ok {
		dirs = match(root, parent, "*")
	}
	for _, dir := range dirs {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		if err != nil && !absent(err) {
			return nil, fmt.Errorf("read plan: %w", err)
		}
		for _, entry := range entries {
			if file := path.Join(dir, entry.Name()); !entry.IsDir() && wanted(file) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

// readFolders reads the files in some folders that are wanted, and some others.
func readFolders(root string, dirs []string, wanted func(file string) bool, others ...string) (plan.Files, error) {
	names := slices.Clone(others)
	for _, dir := range dirs {
		files, err := listFolder(root, dir, wanted)
		if err != nil {
			return nil, err
		}
		names = append(names, files...)
		if err := plan.CheckCount(dir, len(names)-1); err != nil { // one may be done.md
			return nil, err
		}
	}
	return readFiles(root, names...)
}

// lookalike describes files that seem to hold a folder's tasks, and that its tool would not read.
type lookalike struct {
	name lazy.Regexp
	cure string
}

var (
	likeTask  = lookalike{lazy.Compile(`(?i)^task[_ ]?\d[^.]*\.md$`), "start its name with TASK-"}
	likePhase = lookalike{lazy.Compile(`(?i)^\d.*[-_]plan\.md$`), "end its name in -PLAN.md"}
)

// readFolders is the function of that name, but refuses to pass over a lookalike.
func (l lookalike) readFolders(root string, dirs []string, wanted func(file string) bool) (plan.Files, error) {
	var stray error
	files, err := readFolders(root, dirs, func(file string) bool {
		is, name := wanted(file), path.Base(file)
		if !is && l.name().MatchString(name) && !strings.Contains(name, "review") {
			stray = fmt.Errorf("read plan: %s would be passed over; %s, or move it away", file, l.cure)
		}
		return is
	})
	return files, cmp.Or(err, stray)
}

// readFiles gives nil content to what is missing or is no regular file.
func readFiles(root string, names ...string) (plan.Files, error) {
	type content struct {
		data []byte
		err  error
	}
	contents := plan.Spread(names, func(name string) (c content) {
		c.data, c.err = readFile(root, name)
		return c
	})
	files := make(plan.Files, len(names))
	for i, c := range contents {
		if c.err != nil {
			return nil, c.err
		}
		files[names[i]] = c.data
	}
	return files, nil
}

func readFile(root, name string) ([]byte, error) {
	file, err := os.OpenFile(filepath.Join(root, name), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would block
	if absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read plan: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, fmt.Errorf("read plan: %w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, nil
	}
	if err := plan.CheckSize(name, info.Size()); err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	n, err := io.ReadFull(file, data)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) { // it may have shrunk
		return nil, fmt.Errorf("read plan: %w", err)
	}
	return data[:n], nil
}

// holds reports whether a folder has a file with a wanted name, and lists no
// further than the first. What cannot be listed holds nothing.
func holds(root, dir string, wanted func(name string) bool) bool {
	folder, err := os.Open(filepath.Join(root, dir) + "/") // the slash refuses a pipe, which would block
	if err != nil {
		return false
	}
	defer folder.Close()
	for {
		entries, err := folder.ReadDir(64)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && wanted(e.Name()) }) {
			return true
		}
		if err != nil {
			return false
		}
	}
}
