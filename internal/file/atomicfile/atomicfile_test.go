//go:build unix

package atomicfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"ralph/internal/file/atomicfile"
)

func expect(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	got, readErr := os.ReadFile(path)
	info, err := os.Stat(path)
	if err = errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	if string(got) != content || info.Mode() != mode {
		t.Errorf("%s holds %q with mode %v, want %q with %v", path, got, info.Mode(), content, mode)
	}
	if _, err := os.Lstat(path + atomicfile.TempSuffix); err == nil {
		t.Errorf("%s has a temporary file beside it", path)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestPrivateFileGetsAPrivateFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "file")
	must(t, atomicfile.Write(path, []byte("new"), 0o600))
	expect(t, path, "new", 0o600)
	if info, err := os.Stat(filepath.Dir(path)); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("folder: %v, %v", info, err)
	}
}

func TestLinkAndModeAreKept(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	must(t, os.WriteFile(target, []byte("old"), 0o600), os.Chmod(target, 0o750), os.Symlink("target", link))
	must(t, atomicfile.Write(link, []byte("new"), 0o600))
	expect(t, target, "new", 0o750)
}

func TestLeftoverOfACrashIsTakenOver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path+atomicfile.TempSuffix, []byte("half of a long file"), 0o600))
	must(t, atomicfile.Write(path, []byte("new"), 0o600))
	expect(t, path, "new", 0o600)
}

func TestFailureLeavesNoTemporaryFile(t *testing.T) {
	folder := t.TempDir()
	if err := atomicfile.Write(folder, []byte("new"), 0o600); err == nil {
		t.Error("replaced a folder")
	}
	if _, err := os.Lstat(folder + atomicfile.TempSuffix); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("temporary file: %v", err)
	}
}
