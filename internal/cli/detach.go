package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"ralph/internal/journal"
	"ralph/internal/proc"
)

// detachedLog, beside the journal, holds what the last detached run wrote to stderr.
const detachedLog = "detached.log"

// addDetach gives a command that runs --detach.
func (f *runFlags) addDetach(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.detach, "detach", false, "go on without this terminal, once the first task has begun")
}

// detach has another process do what the command asks. It shows that run up to its first
// attempt, so that whatever keeps it from starting reaches the user as usual.
func detach(cmd *cobra.Command, flags *runFlags) error {
	if flags.output.json {
		return errors.New("--detach leaves nobody to print events to; leave out --json, and ask 'ralph status --json'")
	}
	p, err := findRepository(cmd.Context())
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find Ralph's program: %w", err)
	}
	// Under a name of its own for now, since another run may turn out to be live.
	stderr, err := os.CreateTemp(p.repo.GitDir, "ralph-*.log")
	if err != nil {
		return fmt.Errorf("detach: %w", err)
	}
	defer os.Remove(stderr.Name())
	defer stderr.Close()
	since := time.Now().Round(0)
	child, err := proc.Detach(append([]string{self}, attachedArgs(cmd, os.Args[1:])...), stderr)
	if err != nil {
		return fmt.Errorf("detach: %w", err)
	}
	w := newWatch(p.dir(), func(run *journal.Run) bool { return run.PID == child.PID && !run.Started.Before(since) })
	w.each = flags.output.printer(cmd.OutOrStdout()).Event
	for poll := time.Tick(followInterval / 4); !w.begun(); {
		select {
		case code := <-child.Exit:
			return endedEarly(cmd, w, stderr.Name(), code)
		case <-poll:
			_ = w.poll() // the run reports a journal that cannot be read
		}
	}
	_ = os.Rename(stderr.Name(), p.dir().Path(detachedLog)) // the journal tells all but a panic
	commands := w.standing(p.place(cmd, "")).Commands
	return writeWrapped(cmd.OutOrStdout(), fmt.Sprintf("\nThe run goes on without this terminal (pid %d).\n"+
		"To watch it: %s\nTo end it: %s\n", child.PID, commands.Plain("attach"), commands.Plain("stop")))
}

// attachedArgs returns the arguments that cmd was given, for a process that runs it
// itself and starts in the folder that this one is in now.
func attachedArgs(cmd *cobra.Command, given []string) []string {
	overruling := []string{"--detach=false"}
	if cmd.Flags().Changed("workdir") {
		overruling = append(overruling, "--workdir=.")
	}
	end := len(given)
	if before := cmd.ArgsLenAtDash(); before >= 0 {
		end -= cmd.Flags().NArg() - before + 1
	}
	return slices.Concat(given[:end], overruling, given[end:])
}

// endedEarly passes on the end of a detached run that began no attempt.
func endedEarly(cmd *cobra.Command, w *watch, stderrPath string, code int) error {
	if w.poll() == nil && w.run != nil {
		if _, err := summarizeLastRun(cmd, ""); err != nil {
			return err
		}
	}
	said, err := os.Open(stderrPath)
	if err != nil {
		return fmt.Errorf("read what the run said: %w", err)
	}
	defer said.Close()
	if _, err := io.Copy(cmd.ErrOrStderr(), said); err != nil {
		return fmt.Errorf("read what the run said: %w", err)
	}
	switch {
	case code == exitDone:
		return nil
	case code < 0:
		return &exitError{code: exitInterrupted, err: errors.New("the run was killed as it started")}
	default:
		return &exitError{code: code}
	}
}
