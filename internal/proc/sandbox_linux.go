package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// minLandlock is the first version that governs truncating a file.
const minLandlock = 3

// Only writes are governed: reading, executing and the network stay open.
const (
	fileWrites   = ll.AccessFSWriteFile | ll.AccessFSTruncate
	folderWrites = fileWrites | ll.AccessFSRefer | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSym | ll.AccessFSMakeSock | ll.AccessFSMakeFifo
	allWrites = folderWrites | ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// systemFiles returns the files that hold nobody's data, and that ordinary
// programs open for writing: devices but not disks, terminals, graphics cards.
func systemFiles() []string {
	paths, _ := filepath.Glob("/dev/nvidia*")
	paths = append(paths, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
		"/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/mqueue", "/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/kvm")
	// A browser sets up its own sandbox through /proc/self. Root could change the
	// kernel's settings there.
	if os.Geteuid() != 0 {
		paths = append(paths, "/proc")
	}
	return paths
}

// Confined reports whether this process may be in a sandbox, as far as a process
// can tell: it cannot gain privileges, so no setuid helper works.
func Confined() bool {
	set, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) // every kernel that runs Go answers
	return set == 1
}

// SandboxAvailable returns why [Cmd.Writable] cannot be enforced here, or nil.
func SandboxAvailable() error {
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return fmt.Errorf("the sandbox needs Landlock, which this kernel or container does not offer (%w); "+
			"use Linux 6.2 or later with Landlock enabled", err)
	}
	if version < minLandlock {
		return fmt.Errorf("the sandbox needs Landlock version %d and this kernel has %d; use Linux 6.2 or later",
			minLandlock, version)
	}
	return nil
}

// confine forbids this process and its descendants, for good, to write outside
// the given paths.
func confine(writable []string) error {
	var rules []landlock.Rule
	for _, path := range slices.Concat(systemFiles(), writable) {
		info, err := os.Stat(path)
		switch {
		case err != nil: // what is gone or out of reach cannot be written anyway
		case info.IsDir():
			rules = append(rules, landlock.PathAccess(folderWrites, path).IgnoreIfMissing())
		default:
			rules = append(rules, landlock.PathAccess(fileWrites, path).IgnoreIfMissing())
		}
	}
	return landlock.Config{HandledAccessFS: allWrites}.RestrictPaths(rules...)
}
