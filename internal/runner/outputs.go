package runner

import (
	"iter"
	"os"
	"slices"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/file/textfile"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// outputsSince yields each of a step's outputs that has been written since a
// time, with the file that holds it, whose name may be in other letter case.
func outputsSince(slot workspace.Folder, s step.Step, since time.Time) iter.Seq2[string, string] {
	names := s.Outputs
	if s.Signal != "" {
		names = append(slices.Clip(names), s.Signal)
	}
	return func(yield func(name, file string) bool) {
		for _, name := range names {
			for _, file := range slot.Spellings(name) {
				if info, err := os.Stat(slot.Path(file)); err == nil && info.ModTime().After(since) && !yield(name, file) {
					return
				}
			}
		}
	}
}

// Outdate returns a time after which no output of the steps has been written yet.
// The file system's clock is too coarse to show a quick rewrite with the same
// content, so a file that is there already is dated back.
func Outdate(slot workspace.Folder, steps ...step.Step) time.Time {
	before := time.Now().Add(-2 * time.Second)
	for _, s := range steps {
		for _, file := range outputsSince(slot, s, before) {
			_ = os.Chtimes(slot.Path(file), time.Time{}, before) // a file that is not ours to date is not the agent's to write
		}
	}
	return before
}

// Written reads those of a step's outputs that have been written since a time.
func Written(slot workspace.Folder, s step.Step, since time.Time, mask func(string) string) map[string]string {
	files := map[string]string{}
	for name, file := range outputsSince(slot, s, since) {
		if data, _ := slot.File(file); data != nil {
			files[name] = excerpt.Of(mask(textfile.Text(data)), maxOutput)
		}
	}
	return files
}
