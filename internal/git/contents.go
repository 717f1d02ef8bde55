package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ralph/internal/lazy"
	"ralph/internal/proc"
)

// Blobs lists the files of rev, without its submodules.
func (r *Repo) Blobs(ctx context.Context, rev string) ([]Entry, error) {
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--full-tree", rev)
	if err != nil {
		return nil, err
	}
	var blobs []Entry
	for _, line := range fields(out) {
		meta, path, _ := strings.Cut(line, "\t")
		if f := strings.Fields(meta); f[1] == "blob" { // mode type id
			blobs = append(blobs, Entry{Mode: f[0], ID: f[2], Path: path})
		}
	}
	return blobs, nil
}

// Present lists the working tree, ignored paths included. A folder in which
// this repository tracks no file, such as a submodule, stands for all it holds.
func (r *Repo) Present(ctx context.Context) (files, folders []string, err error) {
	out, err := r.run(ctx, "ls-files", "-z", "-t", "--stage", "--others", "--directory")
	if err != nil {
		return nil, nil, err
	}
	for _, line := range fields(out) {
		tag, path, _ := strings.Cut(line, " ")
		var meta string
		if tag != "?" {
			meta, path, _ = strings.Cut(path, "\t")
		}
		if strings.HasSuffix(path, "/") || strings.HasPrefix(meta, "160000 ") {
			folders = append(folders, strings.TrimSuffix(path, "/"))
		} else {
			files = append(files, path)
		}
	}
	return files, folders, nil
}

// Contents streams each file to read in turn, from one git process. For a file
// that Git LFS keeps on this machine it gives the content, not the pointer.
func (r *Repo) Contents(ctx context.Context, files []Entry, read func(Entry, io.Reader) error) error {
	if len(files) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, f := range files {
		ids.WriteString(f.ID + "\n")
	}
	var stderr bytes.Buffer
	output, stdout := io.Pipe()
	cmd := r.cmd(command{args: []string{"cat-file", "--batch", "--buffer"}, stdin: ids.String()})
	cmd.Stdout, cmd.Stderr = stdout, &stderr

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		code, err := proc.RunDirect(ctx, cmd)
		if err == nil && code != 0 {
			err = &Error{Command: "cat-file", Code: code, Stderr: strings.TrimSpace(stderr.String())}
		}
		stdout.CloseWithError(err)
	}()
	defer func() { _ = output.Close(); <-ended }()

	batch := bufio.NewReader(output)
	for _, f := range files {
		if err := r.nextBlob(batch, func(content io.Reader) error { return read(f, content) }); err != nil {
			cancel()
			return fmt.Errorf("read blob %s: %w", f.ID, err)
		}
	}
	return nil
}

// nextBlob hands the next object of cat-file --batch to read, and skips what
// that leaves of it.
func (r *Repo) nextBlob(batch *bufio.Reader, read func(io.Reader) error) error {
	header, err := batch.ReadString('\n')
	if err != nil {
		return err
	}
	size, err := strconv.ParseInt(strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:]), 10, 64)
	if err != nil {
		return errors.New("the repository lacks it")
	}
	blob := &io.LimitedReader{R: batch, N: size}
	var content io.Reader = blob
	if size <= maxPointer {
		text, _ := batch.Peek(int(size)) // a failure shows again below
		if stored, err := r.openLFS(text); err == nil {
			defer stored.Close()
			content = stored
		}
	}
	if err := read(content); err != nil {
		return err
	}
	_, err = io.CopyN(io.Discard, batch, blob.N+1) // a newline follows
	return err
}

// maxPointer is the size limit that Git LFS sets for a pointer file.
const maxPointer = 1024

var lfsPointer = lazy.Compile(`\Aversion https://git-lfs\S+\noid sha256:([0-9a-f]{64})\n`)

// openLFS opens what a pointer file points at.
func (r *Repo) openLFS(pointer []byte) (*os.File, error) {
	match := lfsPointer().FindSubmatch(pointer)
	if match == nil {
		return nil, os.ErrNotExist
	}
	id := string(match[1])
	return os.Open(filepath.Join(r.CommonDir, "lfs", "objects", id[:2], id[2:4], id))
}
