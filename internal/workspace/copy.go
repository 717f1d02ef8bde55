package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ralph/internal/file/atomicfile"
	"ralph/internal/proc/crashpoint"
)

// copyFile copies a file with its mode and time, or a link as a link. The copy
// is whole or absent.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	defer crashpoint.Around("copy", to)()
	temp := to + atomicfile.TempSuffix
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.RemoveAll(temp)); err != nil {
		return err
	}
	if err := duplicate(from, temp, info); err != nil {
		return errors.Join(err, os.RemoveAll(temp))
	}
	crashpoint.During("copy", to)
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	return os.Rename(temp, to)
}

func duplicate(from, to string, info fs.FileInfo) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// eachFile calls fn for a file, or for each in a folder, with what its path adds
// to root.
func eachFile(root string, fn func(below string) error) error {
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() && d.Type() != fs.ModeSymlink {
			return err
		}
		return fn(path[len(root):])
	})
}

// move renames a file or a folder, to another file system if need be.
func move(from, to string) error {
	if os.Rename(from, to) == nil {
		return nil
	}
	if err := eachFile(from, func(below string) error { return copyFile(from+below, to+below) }); err != nil {
		return err
	}
	return os.RemoveAll(from)
}
