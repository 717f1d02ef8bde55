//go:build unix

package cli

import "golang.org/x/sys/unix"

// inForeground reports whether Ralph may read its terminal. A job started with
// & or under timeout(1) would be stopped for trying.
func inForeground() bool {
	owner, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && owner == unix.Getpgrp()
}
