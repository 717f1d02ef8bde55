package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"ralph/internal/file/logfile"
	"ralph/internal/journal"
	"ralph/internal/secret"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// maxCopy caps what one step adds to a log in the user's checkout.
const maxCopy = 8 << 20

// OpenLog returns the writer for a step's raw output, which goes to dir and, if
// the step asks for a copy, to the checkout at root.
func OpenLog(dir journal.Dir, root string, mask *secret.Masker, c step.Call) (io.WriteCloser, error) {
	log, err := logfile.Create(dir.StepFile(c.ID, journal.OutputFile), mask)
	if err != nil || c.Step.Log.Path == "" {
		return log, err
	}
	now := time.Now()
	fill := func(text, at string) string {
		return strings.NewReplacer("{agent}", filepath.Base(c.Agent), "{time}", at).Replace(text)
	}
	path := workspace.Folder(root).Path(fill(c.Step.Log.Path, now.UTC().Format("20060102_150405")))
	file, err := appendTo(path, fill(c.Step.Log.Header, now.Format(time.DateTime)))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the log: %w", err), log.Close())
	}
	return &copiedLog{log: log, file: file, masked: mask.Writer(file), room: maxCopy}, nil
}

func appendTo(path, header string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if _, err := file.WriteString(header); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// copiedLog is a step's log, with a copy where the users of its flow look.
type copiedLog struct {
	log  io.WriteCloser
	file *os.File

	mu     sync.Mutex
	masked io.WriteCloser
	room   int
	// midLine is set while the copy does not end with a newline.
	midLine bool
}

func (c *copiedLog) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := min(len(p), c.room); n > 0 {
		c.room, c.midLine = c.room-n, p[n-1] != '\n'
		_, _ = c.masked.Write(p[:n]) // the step's own log is the one that counts
	}
	return c.log.Write(p)
}

func (c *copiedLog) Close() error {
	if c.midLine {
		_, _ = io.WriteString(c.masked, "\n") // so that the next step's header opens a line
	}
	return errors.Join(c.masked.Close(), c.file.Close(), c.log.Close())
}
