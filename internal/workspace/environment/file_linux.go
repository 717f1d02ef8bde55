package environment

import (
	"io/fs"
	"os"
	"syscall"
)

// identity returns what no program can set: a file's inode and change time.
func identity(info fs.FileInfo) (inode uint64, changed int64, links int) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, stat.Ctim.Nano(), int(stat.Nlink)
}

// clone leaves the work to io.Copy, whose copy_file_range shares blocks where
// the file system can.
func clone(*os.File, *os.Root, string) bool { return false }
