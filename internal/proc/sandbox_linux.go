package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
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

var devices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
	"/dev/tty", "/dev/ptmx", "/dev/pts",
}

// SandboxAvailable returns why [Cmd.Writable] cannot be enforced here, or nil.
func SandboxAvailable() error {
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return fmt.Errorf("the sandbox needs Landlock, which this kernel or container does not offer (%w); use Linux 6.2 or later with Landlock enabled", err)
	}
	if version < minLandlock {
		return fmt.Errorf("the sandbox needs Landlock version %d and this kernel has %d; use Linux 6.2 or later", minLandlock, version)
	}
	return nil
}

// confine forbids this process and its descendants, for good, to write outside
// the given paths.
func confine(writable []string) error {
	var rules []landlock.Rule
	for _, path := range slices.Concat(devices, writable) {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case info.IsDir():
			rules = append(rules, landlock.PathAccess(folderWrites, path).IgnoreIfMissing())
		default:
			rules = append(rules, landlock.PathAccess(fileWrites, path).IgnoreIfMissing())
		}
	}
	return landlock.Config{HandledAccessFS: allWrites}.RestrictPaths(rules...)
}
