//go:build unix

package proc

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// pipeCapacity is the most that a process can make a pipe hold.
const pipeCapacity = 1 << 20

func (o *output) copy() {
	if _, err := io.Copy(o, o.pipe); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	// The command has exited, so the rest of its output is in the pipe, and
	// the pipe does not block.
	conn, err := o.pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) {
		buf := make([]byte, 4096)
		for left := pipeCapacity; left > 0; {
			n, _ := syscall.Read(int(fd), buf)
			if n <= 0 {
				return
			}
			_, _ = o.Write(buf[:n])
			left -= n
		}
	})
}

func (o *output) interrupt() {
	_ = o.pipe.SetReadDeadline(time.Now())
}
