package environment

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// identity returns what no program can set: a file's inode and change time.
func identity(info fs.FileInfo) (inode uint64, changed int64, links int) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, stat.Ctimespec.Nano(), int(stat.Nlink)
}

// clone reports whether it made name in dir a copy-on-write clone of src.
func clone(src *os.File, dir *os.Root, name string) bool {
	folder, err := dir.Open(".")
	if err != nil {
		return false
	}
	defer folder.Close()
	return unix.Fclonefileat(int(src.Fd()), int(folder.Fd()), name, 0) == nil
}
