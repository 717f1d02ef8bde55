//go:build unix

package proc

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// supervisorFlag is a supervisor's only argument. Unlike a variable it is not
// inherited.
const supervisorFlag = "--supervise"

// The files that a supervisor inherits.
const (
	ordersFD = 3 + iota
	reportsFD
	holdFD
)

// An order tells a supervisor what to run. After it on the same pipe, a byte
// means "stop" and the end of the file means that Ralph has died. The command
// stays out of the supervisor's arguments, where pkill -f would match it.
type order struct {
	Path, Dir string
	Args, Env []string
	Sandbox   bool
	Writable  []string
	Hold      bool
	Tag       tag
}

// A report is sent once the command has started, and again when all is over.
type report struct {
	Leader int // the command's process and session id
	Final  bool
	Code   int
	Err    string
}

// init takes over a process that was started as a supervisor, and then does not
// return. Waiting for main would cost every step the initialisation of the rest
// of the program. This package does not import regexp, so that Go initialises it
// before every package that compiles patterns.
func init() {
	if len(os.Args) != 2 || os.Args[1] != supervisorFlag {
		return
	}
	if err := supervise(); err != nil {
		fmt.Fprintf(os.Stderr, "ralph: %s is for Ralph's own use: %v\n", supervisorFlag, err)
		os.Exit(2)
	}
	// Unlike os.Exit, this spares each step the second that a binary built
	// with the race detector waits.
	syscall.Exit(0)
}

func supervise() error {
	// The command's parent-death signal follows the thread that starts it.
	runtime.LockOSThread()
	for _, fd := range []int{ordersFD, reportsFD, holdFD} {
		syscall.CloseOnExec(fd)
	}
	orders := bufio.NewReader(os.NewFile(ordersFD, "orders"))
	var o order
	if err := gob.NewDecoder(orders).Decode(&o); err != nil {
		return err
	}

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	orphaned := make(chan struct{})
	go watchOrders(orders, stop, orphaned)

	// A report fails only if Ralph is dead, and the work goes on regardless.
	reports := gob.NewEncoder(os.NewFile(reportsFD, "reports"))
	final := report{Final: true, Code: -1}
	leader, err := o.start()
	if err == nil {
		_ = reports.Encode(report{Leader: leader})
		final.Code, err = tend(leader, stop)
	}
	if err != nil {
		final.Err = err.Error()
	}
	if unheard := reports.Encode(final) != nil; o.Hold && (unheard || closed(orphaned)) {
		now := unix.NsecToTimeval(time.Now().UnixNano())
		_ = unix.Futimes(holdFD, []unix.Timeval{now, now})
	}
	return nil
}

func watchOrders(orders *bufio.Reader, stop chan<- os.Signal, orphaned chan<- struct{}) {
	for {
		_, err := orders.ReadByte()
		if err != nil {
			close(orphaned)
		}
		select {
		case stop <- syscall.SIGTERM:
		default: // already asked
		}
		if err != nil {
			return
		}
	}
}

func (o order) start() (pid int, err error) {
	if err := adopt(o.Tag); err != nil {
		return 0, fmt.Errorf("supervise: %w", err)
	}
	if o.Sandbox {
		if err := confine(o.Writable); err != nil {
			return 0, fmt.Errorf("apply sandbox: %w", err)
		}
	}
	pid, err = syscall.ForkExec(o.Path, o.Args, &syscall.ProcAttr{
		Dir: o.Dir, Env: o.Env, Files: []uintptr{0, 1, 2}, Sys: commandAttr(),
	})
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOEXEC) {
		// Ralph found the program, so its interpreter is what is missing.
		return 0, fmt.Errorf("%w; check the #! line of %s, and that it does not end in CRLF", err, o.Path)
	}
	return pid, err
}

// tend waits until the command exits or must stop, then ends its family.
func tend(leader int, stop <-chan os.Signal) (int, error) {
	exited := make(chan int, 1)
	childless := make(chan struct{})
	go reap(leader, exited, childless)

	f := family{supervisor: os.Getpid(), leader: leader}
	gone := func() bool { return closed(childless) && (adoptsOrphans || f.extinct()) }
	var census <-chan time.Time
	if !adoptsOrphans {
		census = time.Tick(censusInterval)
	}
	for {
		select {
		case <-census:
			f.members()
		case code := <-exited:
			return code, f.end(gone)
		case <-stop:
			if err := f.end(gone); err != nil {
				return -1, err
			}
			return <-exited, nil
		}
	}
}

// reap collects children until there are none, and sends the leader's exit
// code. If the leader was the last, childless is closed before that.
func reap(leader int, exited chan<- int, childless chan<- struct{}) {
	var status syscall.WaitStatus
	code, options := 0, 0
	for {
		pid, err := syscall.Wait4(-1, &status, options, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			close(childless)
			if options == syscall.WNOHANG {
				exited <- code
			}
			return
		case pid == leader:
			code, options = exitCode(status), syscall.WNOHANG
		case pid == 0: // the leader has left others running
			exited <- code
			options = 0
		}
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
