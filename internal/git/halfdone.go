package git

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// operations lists what git leaves in its directory while a command is half
// done, with the command that can be told to give up.
var operations = []struct{ marker, command string }{
	{"rebase-apply/applying", "am"},
	{"rebase-apply", "rebase"},
	{"rebase-merge", "rebase"},
	{"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"},
	{"sequencer", "cherry-pick"},
}

// HalfDone returns the command that is half done here, or "".
func (r *Repo) HalfDone() string { return r.HalfDoneSince(time.Time{}) }

// HalfDoneSince is HalfDone for a command that was run after the given time.
func (r *Repo) HalfDoneSince(since time.Time) string {
	for _, op := range operations {
		if info, err := os.Stat(filepath.Join(r.GitDir, op.marker)); err == nil && info.ModTime().After(since) {
			return op.command
		}
	}
	return ""
}

// Quit forgets whatever is half done, and leaves HEAD, the index and the files
// as they are.
func (r *Repo) Quit(ctx context.Context) error {
	for range operations {
		op := r.HalfDone()
		if op == "" {
			break
		}
		if err := r.do(ctx, op, "--quit"); err != nil {
			return err
		}
	}
	return nil
}
