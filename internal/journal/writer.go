package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"ralph/internal/proc/crashpoint"
	"ralph/internal/step"
)

// Journal is a checkout's journal, open for writing. There is one at a time.
// It is safe for concurrent use.
type Journal struct {
	Dir Dir
	// Killed says that the last writer ended without closing the journal.
	Killed bool

	// steps is the last ID that Log.NewStep gave out.
	steps int

	lock          *flock.Flock
	file          *os.File
	stopHeartbeat func()

	mu          sync.RWMutex
	size        int64
	state       State
	resumes     bool        // until the first event, if steps were left open
	activity    map[int]int // bytes kept, by running step
	subscribers []func(Event, *State)
}

// Open takes the journal in dir, creating it if need be. If another process
// has it, the error is a *BusyError.
func Open(dir Dir) (*Journal, error) {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, fmt.Errorf("open journal: %w", err)
	}
	lock, err := acquire(dir)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(dir.pid()) // Close removes it
	j := &Journal{Dir: dir, Killed: err == nil, lock: lock, activity: map[int]int{}}
	if err := os.WriteFile(dir.pid(), []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		return nil, errors.Join(fmt.Errorf("lock journal: %w", err), lock.Close())
	}
	if err := j.load(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return j, nil
}

// Scratch returns a journal that starts from the one in dir, and keeps what is
// appended to itself. It serves a dry run.
func Scratch(dir Dir) (*Journal, error) {
	state, err := Read(dir)
	if err != nil {
		return nil, err
	}
	return &Journal{Dir: dir, state: *state}, nil
}

// Exists reports whether dir holds a journal.
func Exists(dir Dir) bool {
	_, err := os.Stat(dir.journal())
	return err == nil
}

func (j *Journal) load() (err error) {
	var lines lineReader
	if err := lines.next(j.Dir.journal(), j.state.Apply); err != nil {
		return err
	}
	j.state.idle()
	j.state.eachOpenStep(func(*Step) { j.resumes = true })
	j.size = lines.offset
	if j.file, err = os.OpenFile(j.Dir.journal(), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return fmt.Errorf("open journal: %w", err)
	}
	if err := j.file.Truncate(j.size); err != nil { // drops a torn last line
		return errors.Join(fmt.Errorf("open journal: %w", err), j.file.Close())
	}
	return nil
}

// Close gives the journal up.
func (j *Journal) Close() error {
	if j.lock == nil { // a scratch journal holds nothing
		return nil
	}
	if j.stopHeartbeat != nil {
		j.stopHeartbeat()
	}
	return errors.Join(j.file.Close(), os.Remove(j.Dir.pid()), j.lock.Close())
}

// Subscribe has fn called after each new event, in order, with the state that
// includes it. The journal is locked meanwhile: fn must be quick, must not
// call the journal, and must not keep the state.
func (j *Journal) Subscribe(fn func(Event, *State)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.subscribers = append(j.subscribers, fn)
}

// View calls fn with the state, which no event changes meanwhile.
func (j *Journal) View(fn func(*State)) {
	j.mu.RLock()
	defer j.mu.RUnlock()
	fn(&j.state)
}

// Append records events about a task of a plan; either key may be empty. When
// it returns they are in the file, and synced unless all can be made again.
func (j *Journal) Append(plan, task string, payloads ...Payload) error {
	if len(payloads) == 0 {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	var lines []byte
	events := make([]Event, len(payloads))
	for i, p := range payloads {
		events[i] = newEvent(plan, task, p)
		events[i].Resumes = j.resumes && i == 0
		line, err := json.Marshal(events[i])
		if err != nil {
			return fmt.Errorf("encode %s: %w", p.kind(), err)
		}
		lines = append(append(lines, line...), '\n')
	}
	defer crashpoint.Around("record", payloads[0].kind())()
	if err := j.write(lines, slices.ContainsFunc(payloads, precious)); err != nil {
		return fmt.Errorf("write journal: %w", err)
	}
	j.resumes = false
	for _, e := range events {
		j.publish(e)
	}
	return nil
}

// precious reports whether an event must be synced before Ralph goes on. The
// others cost at most a check to make again after a power cut, and the next
// precious one syncs them too.
func precious(p Payload) bool {
	switch p := p.(type) {
	case TaskStarted, IterationStarted, Notice, Awaiting:
		return false
	case StepStarted:
		return p.Step.Kind != step.Check
	case StepFinished:
		return p.Result.Checks == nil
	case WorkSaved:
		return p.Work != nil || p.Undone != nil
	default:
		return true
	}
}

func (j *Journal) write(lines []byte, durable bool) error {
	if j.file == nil {
		return nil
	}
	_, err := j.file.WriteAt(lines, j.size)
	if err == nil && durable {
		err = j.file.Sync()
	}
	if err != nil {
		// A full disk must not leave half a line for the next event to follow.
		return errors.Join(err, j.file.Truncate(j.size))
	}
	j.size += int64(len(lines))
	return nil
}

// maxActivity caps what is kept of one step's activity.
const maxActivity = 2 << 20

// Announce passes an agent's activity to the subscribers and adds it to its
// step's files. No decision rests on it, so it is neither synced nor an error
// to lose.
func (j *Journal) Announce(plan, task string, a Activity) {
	j.mu.Lock()
	defer j.mu.Unlock()
	e := newEvent(plan, task, a)
	j.publish(e)
	if j.activity[a.Step] > maxActivity {
		return
	}
	line, _ := json.Marshal(e)
	j.activity[a.Step] += len(line)
	path := j.Dir.StepFile(a.Step, activityFile)
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = f.Write(append(line, '\n'))
		_ = f.Close()
	}
}

func newEvent(plan, task string, p Payload) Event {
	return Event{Version: Version, Time: time.Now().Round(0), Type: p.kind(), Plan: plan, Task: task, Data: p}
}

func (j *Journal) publish(e Event) {
	j.state.Apply(e)
	if finished, ok := e.Data.(StepFinished); ok {
		delete(j.activity, finished.ID)
	}
	for _, fn := range j.subscribers {
		fn(e, &j.state)
	}
}
