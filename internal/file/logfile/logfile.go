// Package logfile writes a step's output to a private file of bounded size.
package logfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"ralph/internal/secret"
)

// A log keeps its first headSize bytes and at least its last tailSize, and
// never grows past maxSize.
const (
	headSize = 2 << 20
	tailSize = 2 << 20
	maxSize  = 8 << 20
)

// Create starts the log at path, replacing any that is there. Only the owner
// can read it or enter the folders made for it.
//
// The writer masks secrets and is safe for concurrent use. Output reaches the
// file at once, so the log can be followed and survives a crash. When it would
// pass 8 MiB, a line that counts the omitted bytes replaces its middle.
func Create(path string, mask *secret.Masker) (io.WriteCloser, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("create log: %w", err)
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, fmt.Errorf("create log: %w", err)
	}
	return &log{file: f, masked: mask.Writer(&capped{file: f})}, nil
}

type log struct {
	mu     sync.Mutex
	file   *os.File // nil once closed
	masked io.WriteCloser
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return 0, fs.ErrClosed
	}
	return l.masked.Write(p)
}

// Close may be called more than once.
func (l *log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return nil
	}
	err := errors.Join(l.masked.Close(), l.file.Close())
	l.file = nil
	return err
}

// capped appends to a file, cutting out its middle whenever it is full.
type capped struct {
	file  *os.File
	size  int64 // of the file
	total int64 // of all that was written
}

func (c *capped) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		if c.size == maxSize {
			err = c.cut()
			continue
		}
		var n int
		n, err = c.file.WriteAt(p[written:min(len(p), written+int(maxSize-c.size))], c.size)
		written += n
		c.size += int64(n)
		c.total += int64(n)
	}
	return written, err
}

// cut moves the tail of the file to just after its head.
func (c *capped) cut() error {
	w := io.NewOffsetWriter(c.file, headSize)
	note, err := fmt.Fprintf(w, "\n[ralph: %d bytes omitted]\n", c.total-headSize-tailSize)
	if err != nil {
		return err
	}
	if _, err := io.Copy(w, io.NewSectionReader(c.file, c.size-tailSize, tailSize)); err != nil {
		return err
	}
	c.size = headSize + int64(note) + tailSize
	return c.file.Truncate(c.size)
}
