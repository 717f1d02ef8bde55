//go:build unix

package proc

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Shell returns the arguments that run script in the system's shell.
func Shell(script string) []string {
	return []string{"/bin/sh", "-c", script}
}

// apart returns the attributes of a process that nothing done to the terminal reaches.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func runDirect(ctx context.Context, cmd *exec.Cmd, c Cmd) (int, error) {
	if c.Hold != nil {
		// The command gets a lock of its own, given up here, because a daemon
		// that it leaves (git gc, say) inherits the file.
		hold, err := Hold(c.Hold.Name())
		if err != nil {
			return -1, err
		}
		defer release(hold)
		cmd.ExtraFiles = []*os.File{hold}
	}
	cmd.SysProcAttr = apart()
	if err := cmd.Start(); err != nil {
		return -1, err
	}
	ended := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(ended)
		f := family{leader: cmd.Process.Pid}
		_ = f.end(f.extinct) // the caller hears why it was stopped, which matters more
	})
	err := cmd.Wait()
	if !unwatch() {
		<-ended
		if err != nil {
			return -1, errStopped
		}
	}
	if cmd.ProcessState == nil {
		return -1, err
	}
	return exitCode(cmd.ProcessState.Sys().(syscall.WaitStatus)), nil
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func runSupervised(ctx context.Context, cmd *exec.Cmd, c Cmd) (int, error) {
	s, err := startSupervisor(cmd, c.Hold)
	if err != nil {
		return -1, fmt.Errorf("start supervisor: %w", err)
	}
	defer s.orders.Close()
	defer s.reports.Close()

	o := order{
		Path: cmd.Path, Args: cmd.Args, Dir: cmd.Dir, Env: cmd.Environ(),
		Sandbox: c.Writable != nil, Writable: c.Writable, Hold: c.Hold != nil,
		Tag: newTag(c.Hold),
	}
	_ = gob.NewEncoder(s.orders).Encode(o) // a dead supervisor shows in its reports
	exited := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() { s.stop(exited) })
	last := s.lastReport()
	waitErr := s.cmd.Wait()
	close(exited)
	stopped := !unwatch()

	if !last.Final {
		orphans := family{leader: last.Leader, tagged: func(t tag) bool { return t == o.Tag }}
		err = errors.Join(fmt.Errorf("its supervisor died: %w", waitErr), orphans.end(orphans.extinct))
		last.Code = -1
	} else if last.Err != "" {
		err = errors.New(last.Err)
	}
	if stopped {
		return -1, errStopped
	}
	return last.Code, err
}

// supervisor is Ralph's side of a supervising process.
type supervisor struct {
	cmd             *exec.Cmd
	orders, reports *os.File
}

// startSupervisor starts a supervisor with the standard streams of cmd.
func startSupervisor(cmd *exec.Cmd, hold *os.File) (*supervisor, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirOrders.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, orders.Close())
	}
	defer theirReports.Close()

	s := &supervisor{orders: orders, reports: reports, cmd: &exec.Cmd{
		Path:  self,
		Args:  []string{os.Args[0], supervisorFlag},
		Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr,
		ExtraFiles:  []*os.File{theirOrders, theirReports, hold},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	if err := s.cmd.Start(); err != nil {
		return nil, errors.Join(err, orders.Close(), reports.Close())
	}
	return s, nil
}

// stop asks the supervisor to end its command, and kills it if it hangs.
func (s *supervisor) stop(exited <-chan struct{}) {
	_, _ = s.orders.Write([]byte{0})
	_ = s.cmd.Process.Signal(syscall.SIGCONT)
	select {
	case <-exited:
	case <-time.After(grace + 2*killLimit):
		_ = s.cmd.Process.Kill()
	}
}

// lastReport waits for the final report, or for the supervisor's death.
func (s *supervisor) lastReport() report {
	var last report
	for dec := gob.NewDecoder(s.reports); !last.Final; {
		if dec.Decode(&last) != nil {
			break
		}
	}
	return last
}
