package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var cmdExe = []string{"cmd", "/d", "/s", "/c"}

// Shell returns the arguments that run script in sh, which comes with Git for
// Windows, or else in cmd.
func Shell(script string) []string {
	if sh, err := LookPath("sh"); err == nil {
		return []string{sh, "-c", script}
	}
	// By default the installer puts only git on PATH. The sh in its bin folder
	// adds the usual programs to PATH itself.
	if git, err := LookPath("git"); err == nil {
		for _, up := range []string{`..\..`, `..\..\..`} { // from cmd, or from mingw64\bin
			if sh, err := LookPath(filepath.Join(git, up, "bin", "sh.exe")); err == nil {
				return []string{sh, "-c", script}
			}
		}
	}
	return append(slices.Clone(cmdExe), script)
}

// SandboxAvailable returns why [Cmd.Writable] cannot be enforced here, or nil.
func SandboxAvailable() error {
	return errors.New("the sandbox needs Linux; on Windows, run Ralph in WSL 2 or a container")
}

// Hold opens the file at path for [Cmd.Hold], creating it and its folder if
// needed. On Windows it locks nothing: a step's job ends with Ralph.
func Hold(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("hold %s: %w", path, err)
	}
	return os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
}

// AwaitRelease returns at once on Windows; see [Hold].
func AwaitRelease(context.Context, string) error { return nil }

// apart returns the attributes of a process that nothing done to the console reaches. It
// gets a hidden one, so that the programs it starts open no windows.
func apart() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

func runDirect(ctx context.Context, cmd *exec.Cmd, _ Cmd) (int, error) {
	if err := start(cmd, 0); err != nil {
		return -1, err
	}
	return wait(ctx, cmd)
}

// runSupervised runs cmd in a job that Windows ends when its only handle
// closes, as it does when Ralph dies.
func runSupervised(ctx context.Context, cmd *exec.Cmd, _ Cmd) (int, error) {
	job, err := newJob()
	if err != nil {
		return -1, fmt.Errorf("create job object: %w", err)
	}
	defer windows.CloseHandle(job)
	// Suspended, the command can start nothing before it has joined.
	if err := start(cmd, windows.CREATE_SUSPENDED); err != nil {
		return -1, err
	}
	if err := joinAndResume(job, cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return -1, fmt.Errorf("join job object: %w", err)
	}
	return wait(ctx, cmd)
}

func start(cmd *exec.Cmd, flags uint32) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: flags | windows.CREATE_NEW_PROCESS_GROUP}
	if last := len(cmd.Args) - 1; slices.Equal(cmd.Args[:last], cmdExe) {
		// cmd does not undo the usual escaping of arguments.
		cmd.SysProcAttr.CmdLine = windows.ComposeCommandLine(cmdExe) + ` "` + cmd.Args[last] + `"`
	}
	return cmd.Start()
}

func wait(ctx context.Context, cmd *exec.Cmd) (int, error) {
	unwatch := context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })
	err := cmd.Wait()
	if !unwatch() && err != nil {
		return -1, errStopped
	}
	if cmd.ProcessState == nil {
		return -1, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

var ntResumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func joinAndResume(job windows.Handle, pid int) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	if status, _, _ := ntResumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (o *output) copy() { _, _ = io.Copy(o, o.pipe) }

// interrupt gives the copy some time and then closes the pipe under it, since
// a pipe on Windows has no deadline.
func (o *output) interrupt() {
	select {
	case <-o.done:
	case <-time.After(2 * time.Second):
		_ = o.pipe.Close()
	}
}
