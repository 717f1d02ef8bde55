//go:build unix

package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Hold opens the file at path for [Cmd.Hold], creating it and its folder if
// needed. The file stays held until it is closed and every command that was
// given it has ended. Any number of holders may share a path.
func Hold(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("hold %s: %w", path, err)
	}
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_SH); err != nil {
		return nil, errors.Join(fmt.Errorf("hold %s: %w", path, err), f.Close())
	}
	return f, nil
}

// release unlocks f for everyone who inherited it.
func release(f *os.File) {
	_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
	_ = f.Close()
}

// AwaitRelease waits until nobody holds path, the caller included: call it
// before [Hold]. On Linux it then ends what is left of the commands whose
// supervisors were killed along with an earlier holder. It leaves the file's
// modification time alone. If ctx ends first, the error is its cause.
func AwaitRelease(ctx context.Context, path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer release(f)
	for {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return endOrphans(f)
		} else if !errors.Is(err, syscall.EWOULDBLOCK) {
			return fmt.Errorf("lock %s: %w", path, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// endOrphans ends the processes that were started under a hold which the caller
// now has to itself. Every supervisor keeps its hold, so none of theirs is alive.
func endOrphans(hold *os.File) error {
	owner := ownerTag(hold)
	orphans := family{tagged: func(t tag) bool { return t.owner() == owner }}
	if err := orphans.end(orphans.extinct); err != nil {
		return fmt.Errorf("end what a killed run left running: %w", err)
	}
	return nil
}
