package textfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// CheckCase returns an error if there is no file at path, but one whose name
// differs from it only in letter case. Such a file works on macOS and Windows,
// so to pass over it here would be a surprise.
func CheckCase(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // whoever reads the file meets any fault of its folder
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) {
			return fmt.Errorf("%s would not be read, because of its letter case; rename it to %s", dir+entry.Name(), name)
		}
	}
	return nil
}
