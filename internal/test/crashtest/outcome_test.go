//go:build unix

package crashtest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/file/atomicfile"
	"ralph/internal/journal"
	"ralph/internal/step"
)

// outcome is what must be the same whether or not a run was killed. Tasks that
// run side by side land in any order, so lists are sorted.
type outcome struct {
	// Commits holds each commit's subject and the names of its files.
	Commits []string
	// Files holds the lines of every file on the branch, and of the user's.
	Files map[string][]string
	// Status is how the checkout differs from the branch.
	Status []string
	// Steps lists the agent steps that the journal has a result of, and the rejections.
	Steps []string
	// Litter lists locks and half-written files.
	Litter []string
}

// times matches what depends on the clock, or on a commit's id.
var times = regexp.MustCompile(`Started: .*|\d{4}-?\d\d-?\d\d([T _-][\d:.]+(Z|[+-]\d\d:?\d\d)?)?|\b[0-9a-f]{7,40}\b`)

func sortedLines(text string) []string {
	return slices.Sorted(strings.Lines(times.ReplaceAllString(text, "#")))
}

func (w *world) outcome() outcome {
	o := outcome{Files: map[string][]string{}, Steps: w.steps(), Litter: w.litter()}
	o.Commits = slices.Sorted(
		strings.SplitSeq(w.run("git", "log", "--branches", "--format=%x00%s", "--name-only"), "\x00"),
	)
	o.Status = slices.Compact(sortedLines(w.run("git", "status", "--porcelain", "--branch", "--ignored")))
	for name := range strings.FieldsSeq(w.run("git", "ls-files") + " mine.txt a.txt lib/b.txt") {
		data, err := os.ReadFile(filepath.Join(w.repo, name))
		if o.Files[name] = sortedLines(string(data)); err != nil {
			o.Files[name] = []string{"absent"}
		}
	}
	return o
}

// steps also holds the journal against the agent's own count of its calls.
func (w *world) steps() (steps []string) {
	state, err := journal.Read(journal.In(w.repo + "/.git"))
	must(w.t, err)
	started := 0
	for _, p := range state.Plans {
		chores := slices.DeleteFunc(p.Histories(), func(t *journal.Task) bool { return !t.Chore })
		for _, task := range slices.Concat(p.Tasks, chores) {
			for _, s := range task.Steps() {
				if s.Step.Kind != step.Agent {
					continue
				}
				if started++; s.Result.Settled() {
					steps = append(steps, fmt.Sprint(task.ID, " ", s.Step.Label(), " ", s.Attempt))
				}
			}
			for _, r := range task.Rejections() {
				steps = append(steps, fmt.Sprint(task.ID, " rejected: ", r.Cause))
			}
			steps = append(steps, fmt.Sprint(task.ID, " landed: ", task.Landing != nil))
		}
	}
	if calls := w.lines("calls"); len(calls) > started {
		w.t.Errorf("the journal knows of %d agent steps, but these ran: %q", started, calls)
	}
	if state.Checkout.Taken {
		w.t.Error("the checkout was not given back")
	}
	return slices.Sorted(slices.Values(steps))
}

func (w *world) litter() (litter []string) {
	must(w.t, filepath.WalkDir(w.repo, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".lock") || strings.HasSuffix(path, atomicfile.TempSuffix) ||
			strings.HasSuffix(path, "/landing.json") {
			litter = append(litter, strings.TrimPrefix(path, w.repo))
		}
		return err
	}))
	return litter
}

// finish lets Ralph run to its end, which must be the one wanted.
func (w *world) finish(want outcome) {
	w.ralph(0, nil)
	w.expect(want)
}

func (w *world) expect(want outcome) {
	if diff := cmp.Diff(want, w.outcome()); diff != "" {
		w.t.Errorf("the end differs (-undisturbed +killed):\n%s\n%s", diff, &w.output)
	}
}
