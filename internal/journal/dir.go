package journal

import (
	"path/filepath"
	"strconv"
)

// Dir is the folder that holds a checkout's journal and everything that goes
// with it. Only its owner may read it.
type Dir string

// In returns the Dir of the checkout with the given git directory, where
// neither git clean nor an agent's tidying reaches.
func In(gitDir string) Dir { return Dir(filepath.Join(gitDir, "ralph")) }

// Path returns the path of an entry in the folder.
func (d Dir) Path(elem ...string) string {
	return filepath.Join(append([]string{string(d)}, elem...)...)
}

// The files of a step.
const (
	PromptFile   = "prompt.md"
	OutputFile   = "output.log"
	activityFile = "activity.jsonl"
	// DiffFile is the whole work after the step, if the step changed it.
	DiffFile = "diff.patch"
)

// Steps returns the folder that holds every step's files.
func (d Dir) Steps() string { return d.Path("steps") }

// StepFile returns the path of one of a step's files.
func (d Dir) StepFile(id int, name string) string {
	return filepath.Join(d.Steps(), strconv.Itoa(id), name)
}

// Evidence returns the folder that holds every attempt's screenshots.
func (d Dir) Evidence() string { return d.Path("evidence") }

// Planning returns the folder for the steps that draft a plan, which belong to
// no run.
func (d Dir) Planning() Dir { return Dir(d.Path("planning")) }

func (d Dir) journal() string { return d.Path("journal.jsonl") }

func (d Dir) lock() string { return d.Path("lock") }

// pid names the writer until it closes the journal. It is not the lock file,
// since Windows lets nobody read that.
func (d Dir) pid() string { return d.Path("pid") }

// Hold returns the file that a run's git commands and supervisors keep locked.
// Its time is the latest at which the run can have been alive.
func (d Dir) Hold() string { return d.Path("hold") }
