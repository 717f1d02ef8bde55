//go:build unix

package awake_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"ralph/internal/proc"
	"ralph/internal/proc/awake"
)

func TestInhibitorRunsUntilReleased(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "pid")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	script := "#!/bin/sh\nuntil [ \"$1\" = sleep ]; do shift; done\necho $$ >" +
		proc.Quote([]string{fifo}) + "\nexec \"$@\"\n"
	for _, name := range []string{"systemd-inhibit", "caffeinate"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

	release := awake.Keep(t.Context())
	defer release()
	var pid int
	if line, err := os.ReadFile(fifo); err != nil {
		t.Fatal(err)
	} else if _, err := fmt.Sscan(string(line), &pid); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, 0); err != nil {
		t.Errorf("before the release: %v", err)
	}
	release()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the inhibitor outlived the release: %v", err)
	}
}
