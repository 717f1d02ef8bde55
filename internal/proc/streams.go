package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
)

// streams joins a command to readers and writers that are not files. Package
// exec would wait for the input to end, and for the output either for ever or
// until a timer drops what a slow writer has yet to take.
type streams struct {
	ends    []*os.File // closed once the command has exited
	outputs []*output
}

func (s *streams) connect(cmd *exec.Cmd, c Cmd) (err error) {
	if cmd.Stdin, err = s.input(c.Stdin); err != nil {
		return err
	}
	if cmd.Stdout, err = s.output(c.Stdout); err != nil {
		return err
	}
	if reflect.ValueOf(c.Stderr).Comparable() && c.Stderr == c.Stdout {
		cmd.Stderr = cmd.Stdout
		return nil
	}
	cmd.Stderr, err = s.output(c.Stderr)
	return err
}

func (s *streams) input(from io.Reader) (io.Reader, error) {
	if _, isFile := from.(*os.File); isFile || from == nil {
		return from, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.ends = append(s.ends, r, w)
	go func() {
		_, _ = io.Copy(w, from) // a command need not read its input
		_ = w.Close()
	}()
	return r, nil
}

func (s *streams) output(to io.Writer) (io.Writer, error) {
	if _, isFile := to.(*os.File); isFile || to == nil {
		return to, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &output{pipe: r, to: to, done: make(chan struct{})}
	s.ends = append(s.ends, w)
	s.outputs = append(s.outputs, o)
	go func() {
		defer close(o.done)
		o.copy()
	}()
	return w, nil
}

// finish delivers all that the command wrote before it exited, without waiting
// for a process that it left holding a pipe.
func (s *streams) finish() error {
	for _, end := range s.ends {
		_ = end.Close()
	}
	var err error
	for _, o := range s.outputs {
		o.interrupt()
		<-o.done
		_ = o.pipe.Close()
		err = errors.Join(err, o.err)
	}
	return err
}

// An output copies one pipe to a writer.
type output struct {
	pipe *os.File
	to   io.Writer
	err  error // the writer's first failure
	done chan struct{}
}

// Write discards p once the writer has failed, so that the command does not
// block on a full pipe.
func (o *output) Write(p []byte) (int, error) {
	if o.err == nil {
		_, o.err = o.to.Write(p)
	}
	return len(p), nil
}
