//go:build !linux && !darwin

package environment

import (
	"io/fs"
	"os"
)

// identity has nothing to add here: a file is known by its size and its time.
func identity(fs.FileInfo) (inode uint64, changed int64, links int) { return 0, 0, 1 }

func clone(*os.File, *os.Root, string) bool { return false }
