package text

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"ralph/internal/journal"
	"ralph/internal/view"
)

// Files copies one file of each step, such as its prompt or its raw output,
// under a heading that names the step. It follows the files as they grow.
type Files struct {
	Dir journal.Dir
	// Name is one of the journal's step files.
	Name string
	W    io.Writer
	// Clean removes terminal escapes, which the files keep.
	Clean bool

	steps []*stepFile
	// last is the file that was last copied from, and midLine whether it
	// stopped short of a newline.
	last    *stepFile
	midLine bool
}

type stepFile struct {
	id      int
	heading string
	offset  int64
	ended   bool
}

// Event takes note of the steps that start and end.
func (f *Files) Event(e journal.Event, s *journal.State) {
	switch data := e.Data.(type) {
	case journal.StepStarted:
		about := view.Line(s.Plan(e.Plan).Task(e.Task).ID + " " + data.Step.Label())
		f.steps = append(f.steps, &stepFile{id: data.ID, heading: fmt.Sprintf("==> step %d: %s <==\n", data.ID, about)})
	case journal.StepFinished:
		for _, file := range f.steps {
			file.ended = file.ended || file.id == data.ID
		}
	}
}

// Flush copies what the files have gained since the last call.
func (f *Files) Flush() error {
	var growing []*stepFile
	for _, file := range f.steps {
		if err := f.copy(file); err != nil {
			return fmt.Errorf("show step %d: %w", file.id, err)
		}
		if !file.ended {
			growing = append(growing, file)
		}
	}
	f.steps = growing
	return nil
}

func (f *Files) copy(file *stepFile) error {
	added, err := file.read(f.Dir.StepFile(file.id, f.Name))
	if err != nil || len(added) == 0 {
		return err
	}
	text := string(added)
	if f.Clean {
		text = view.Clean(text)
	}
	if f.last != file {
		text = file.heading + text
		if f.midLine {
			text = "\n" + text
		}
	}
	f.last, f.midLine = file, added[len(added)-1] != '\n'
	_, err = io.WriteString(f.W, text)
	return err
}

// read returns the bytes not seen yet. A step's files are capped in size.
func (s *stepFile) read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // a check has no prompt, and logs may have been cleaned away
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	s.offset = min(s.offset, size) // a log that reaches its cap loses its middle
	added, err := io.ReadAll(io.NewSectionReader(file, s.offset, size-s.offset))
	s.offset += int64(len(added))
	return added, err
}
