package runner

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/step"
)

func (l *Local) evidenceDir(job step.Job) string {
	return filepath.Join(l.dir.Evidence(), job.Evidence)
}

// Screenshots returns the images in dir. A file is one by its content, so that
// an empty shot.png is no evidence.
func Screenshots(dir string) []string {
	var images []string
	_ = filepath.WalkDir(dir, func(path string, d os.DirEntry, err error) error { // what cannot be read is no evidence
		if err == nil && d.Type().IsRegular() && isImage(path) {
			images = append(images, path)
		}
		return nil
	})
	return images
}

func isImage(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 512))
	return strings.HasPrefix(http.DetectContentType(start), "image/")
}
