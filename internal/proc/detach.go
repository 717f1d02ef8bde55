package proc

import (
	"fmt"
	"os"
)

// Detached is a command that goes on without Ralph and without its terminal.
type Detached struct {
	PID int
	// Exit takes the exit code, if the command ends before Ralph does.
	Exit <-chan int
}

// Detach starts a command in a session of its own, with no input. Its errors go to a
// file, and its other output nowhere.
func Detach(args []string, stderr *os.File) (Detached, error) {
	cmd, err := Cmd{Args: args}.prepare()
	if err != nil {
		return Detached{}, err
	}
	cmd.Stderr, cmd.SysProcAttr = stderr, apart()
	if err := cmd.Start(); err != nil {
		return Detached{}, fmt.Errorf("start %s: %w", args[0], err)
	}
	exit := make(chan int, 1)
	go func() {
		_ = cmd.Wait() // the code tells all
		exit <- cmd.ProcessState.ExitCode()
	}()
	return Detached{PID: cmd.Process.Pid, Exit: exit}, nil
}
