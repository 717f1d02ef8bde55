package journal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
)

// Reader follows a journal that another process may be writing. It writes
// nothing and takes no lock.
type Reader struct {
	Dir   Dir
	State State

	lines lineReader
}

// Read returns the state of the journal in dir, which is empty if there is no
// journal. If no run is live, no task is shown as running.
func Read(dir Dir) (*State, error) {
	r := Reader{Dir: dir}
	if err := r.Poll(nil); err != nil {
		return nil, err
	}
	return &r.State, nil
}

// Poll folds the events written since the last call into State. If each is
// not nil, it is called after every one of them.
func (r *Reader) Poll(each func(Event)) error {
	_, live := Holder(r.Dir)
	err := r.lines.next(r.Dir.journal(), func(e Event) {
		r.State.Apply(e)
		if each != nil {
			each(e)
		}
	})
	if _, still := Holder(r.Dir); !live && !still {
		r.State.idle()
	}
	return err
}

// ActivityReader follows what the agent of one step says and does.
type ActivityReader struct {
	Dir  Dir
	Step int

	lines lineReader
}

// Poll calls each for the Activity events written since the last call.
func (r *ActivityReader) Poll(each func(Event)) error {
	return r.lines.next(r.Dir.StepFile(r.Step, activityFile), each)
}

// lineReader reads a growing file of events. A last line without its newline
// is being written, or was torn by a crash; either way it is left unread.
type lineReader struct {
	offset int64
	line   int
}

func (l *lineReader) next(path string, each func(Event)) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read journal: %w", err)
	}
	defer f.Close()
	if _, err := f.Seek(l.offset, io.SeekStart); err != nil {
		return fmt.Errorf("read journal: %w", err)
	}
	lines := bufio.NewReader(f)
	for more := true; more; {
		var batch []decoded
		if batch, more, err = readBatch(lines); err != nil {
			return fmt.Errorf("read journal: %w", err)
		}
		decodeAll(batch)
		for _, d := range batch {
			if d.err != nil {
				return damaged(path, l.line+1, d.err)
			}
			l.offset += int64(len(d.line))
			l.line++
			each(d.event)
		}
	}
	return nil
}

// decoded is a line, and then what it holds.
type decoded struct {
	line  []byte
	event Event
	err   error
}

// batchBytes is about how much is read before it is decoded.
const batchBytes = 512 << 10

func readBatch(lines *bufio.Reader) (batch []decoded, more bool, err error) {
	for size := 0; size < batchBytes; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return batch, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		batch, size = append(batch, decoded{line: line}), size+len(line)
	}
	return batch, true, nil
}

// decodeAll uses every core, since decoding is most of what a view waits for.
func decodeAll(batch []decoded) {
	const share = 128 // lines
	var workers sync.WaitGroup
	for part := range slices.Chunk(batch, share) {
		workers.Go(func() {
			for i := range part {
				part[i].err = part[i].event.UnmarshalJSON(part[i].line)
			}
		})
	}
	workers.Wait()
}

func damaged(path string, line int, err error) error {
	if _, newer := errors.AsType[*NewerError](err); newer {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return fmt.Errorf(
		"%s:%d: the journal is damaged (%w); "+
			"move the file away to go on from the plan alone: landed commits and the attempts under refs/ralph/ stay",
		path,
		line,
		err,
	)
}
