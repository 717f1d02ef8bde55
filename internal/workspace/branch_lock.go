package workspace

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Lock makes this the only run that lands on the branch, from any checkout of the
// repository, until the returned function is called.
func (b *Branch) Lock() (unlock func(), err error) {
	dir := filepath.Join(b.repo.CommonDir, "ralph-branches")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("lock the branch: %w", err)
	}
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(b.Name)))))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the branch: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf(
			"a run in another checkout of this repository is at work on the branch %s; "+
				"wait for that run, or end it there with 'ralph stop'",
			b.Name,
		)
	}
	return func() { _ = lock.Close() }, nil
}
