package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// BusyError reports that another process has the journal open for writing.
type BusyError struct{ PID int }

func (e *BusyError) Error() string {
	return fmt.Sprintf(
		"another Ralph (pid %d) is running in this checkout; wait for it, or end it with 'ralph stop'", e.PID,
	)
}

// lockPatience outlasts the moment for which Holder takes the lock.
const lockPatience = 200 * time.Millisecond

// acquire takes the writer's lock. The system releases it when the process
// ends, however it ends, so it is never stale.
func acquire(dir Dir) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(dir.lock(), flock.SetPermissions(0o600))
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		pid, _ := Holder(dir)
		return nil, &BusyError{pid}
	}
	if err != nil {
		return nil, fmt.Errorf("lock journal: %w", err)
	}
	return lock, nil
}

// Holder returns the process that has the journal open for writing, if any.
func Holder(dir Dir) (pid int, live bool) {
	lock := flock.New(dir.lock(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return 0, false
	}
	text, _ := os.ReadFile(dir.pid()) // the holder may not have written it yet
	pid, _ = strconv.Atoi(string(text))
	return pid, true
}
