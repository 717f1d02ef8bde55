// Package atomicfile replaces a file so that a crash or a full disk leaves
// either the old content or the new, never a part of one.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/rogpeppe/go-internal/robustio"

	"ralph/internal/proc/crashpoint"
)

// TempSuffix ends the name of the file that Write fills before renaming it.
// The name is fixed, so the next Write takes over what a crash left behind.
const TempSuffix = ".ralph-tmp"

// Write replaces the file at path with data, creating its folder if needed.
// A symbolic link is followed and an existing file keeps its mode; a new one
// gets perm.
func Write(path string, data []byte, perm fs.FileMode) error { return write(path, data, perm, true) }

// WriteUnsynced is Write for a file that need not survive a power cut.
func WriteUnsynced(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, perm, false)
}

func write(path string, data []byte, perm fs.FileMode, synced bool) error {
	defer crashpoint.Around("write", path)()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := replace(path, data, perm, synced); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func replace(path string, data []byte, perm fs.FileMode, synced bool) error {
	dir := filepath.Dir(path)
	// Whoever may read the file may enter its folder.
	if err := os.MkdirAll(dir, perm|(perm&0o444)>>2); err != nil {
		return err
	}
	temp := path + TempSuffix
	_ = os.Remove(temp) // it may be a link; if it stays, the next line says so
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	crashpoint.During("write", path)
	_, err = f.Write(data)
	if old, statErr := os.Stat(path); statErr == nil {
		err = errors.Join(err, f.Chmod(old.Mode().Perm()))
	}
	if synced {
		err = errors.Join(err, f.Sync())
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = robustio.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return err
	}
	if !synced || runtime.GOOS == "windows" { // where a folder cannot be synced
		return nil
	}
	return syncDir(dir)
}

func syncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
