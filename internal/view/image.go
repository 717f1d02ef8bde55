package view

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/journal"
)

var errNoImage = errors.New("not an image")

// OpenImage opens a bitmap that lies under the evidence folder, and returns its
// media type. Agents write there, so neither a link nor a name is believed.
func OpenImage(dir journal.Dir, path string) (*os.File, string, error) {
	name, err := filepath.Rel(dir.Evidence(), path)
	if err != nil {
		return nil, "", err
	}
	root, err := os.OpenRoot(dir.Evidence())
	if err != nil {
		return nil, "", err
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() { // opening a pipe would block
		return nil, "", errNoImage
	}
	f, err := root.Open(name)
	if err != nil {
		return nil, "", err
	}
	head := make([]byte, 512)
	n, _ := f.ReadAt(head, 0) // a short file is judged by what there is
	kind := http.DetectContentType(head[:n])
	if !strings.HasPrefix(kind, "image/") {
		return nil, "", errors.Join(errNoImage, f.Close())
	}
	return f, kind, nil
}
