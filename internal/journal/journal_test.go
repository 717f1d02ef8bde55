package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir Dir) *Journal {
	t.Helper()
	j, err := Open(dir)
	must(t, err)
	return j
}

// written returns a closed journal of two runs, and its file's content.
func written(t *testing.T) (Dir, string) {
	dir := In(t.TempDir())
	j := open(t, dir)
	must(t, errors.Join(j.Append("p1", "", RunStarted{PID: 1}, RunStarted{PID: 2}), j.Close()))
	return dir, content(t, dir)
}

func content(t *testing.T, dir Dir) string {
	data, err := os.ReadFile(dir.journal())
	must(t, err)
	return string(data)
}

func pids(t *testing.T, dir Dir) string {
	t.Helper()
	state, err := Read(dir)
	must(t, err)
	var all []int
	for _, run := range state.Runs {
		all = append(all, run.PID)
	}
	return fmt.Sprint(all)
}

func TestTornLastLineIsDropped(t *testing.T) {
	dir, whole := written(t)
	second := strings.Index(whole, "\n") + 1
	for _, torn := range []string{whole[:second+1], whole[:second+40], whole[:len(whole)-1], whole[:second] + strings.Repeat("\x00", 4096)} {
		must(t, os.WriteFile(dir.journal(), []byte(torn), 0o600))
		if got := pids(t, dir); got != "[1]" || content(t, dir) != torn {
			t.Fatalf("reading %q gave the runs %s, or changed the file", torn, got)
		}
		j := open(t, dir)
		must(t, errors.Join(j.Append("p1", "", RunStarted{PID: 3}), j.Close()))
		if got := pids(t, dir); got != "[1 3]" {
			t.Fatalf("appending to %q gave the runs %s", torn, got)
		}
	}
}

func TestReaderWaitsForTheRestOfALine(t *testing.T) {
	dir, whole := written(t)
	r, events := Reader{Dir: dir}, 0
	for end := range len(whole) + 1 {
		must(t, os.WriteFile(dir.journal(), []byte(whole[:end]), 0o600))
		must(t, r.Poll(func(Event) { events++ }))
		if want := strings.Count(whole[:end], "\n"); events != want {
			t.Fatalf("%d events in %q, want %d", events, whole[:end], want)
		}
	}
}

func TestUnreadableLineIsRefusedAndKept(t *testing.T) {
	const damage, newer = "journal.jsonl:3: the journal is damaged", "install a newer Ralph"
	for line, want := range map[string]string{
		"not json": damage,
		"null":     damage,
		`{"version":1,"type":"invented","data":{}}`:            damage,
		`{"version":1,"type":"run_started","data":{"pid":""}}`: damage,
		`{"version":99,"type":"invented","data":{}}`:           newer,
		`{"time":7,"version":99,"type":["of another shape"]}`:  newer,
	} {
		dir, whole := written(t)
		bad := whole + line + "\n" + whole
		must(t, os.WriteFile(dir.journal(), []byte(bad), 0o600))
		_, readErr := Read(dir)
		_, openErr := Open(dir)
		for _, err := range []error{readErr, openErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: error %v, want %q", line, err, want)
			}
		}
		if _, live := Holder(dir); live || content(t, dir) != bad {
			t.Errorf("%s: the refusal kept the lock or changed the file", line)
		}
	}
}

func TestOneWriterAtATime(t *testing.T) {
	dir := In(t.TempDir())
	first := open(t, dir)
	_, err := Open(dir)
	if busy, ok := errors.AsType[*BusyError](err); !ok || busy.PID != os.Getpid() {
		t.Fatalf("second writer: %v", err)
	}
	must(t, first.Close())
	if _, live := Holder(dir); live {
		t.Error("a closed journal has a holder")
	}
	second := open(t, dir)
	if second.Killed {
		t.Error("the first writer closed the journal, yet counts as killed")
	}

	must(t, errors.Join(second.file.Close(), second.lock.Close())) // what the system does for a dead process
	third := open(t, dir)
	defer third.Close()
	if !third.Killed {
		t.Error("the second writer does not count as killed")
	}
}

func TestTaskRunsOnlyWhileItsWriterLives(t *testing.T) {
	dir := In(t.TempDir())
	phase := func() Phase {
		state, err := Read(dir)
		must(t, err)
		return state.Plan("p1").Task("A").Phase()
	}
	j := open(t, dir)
	must(t, j.Append("p1", "A", TaskStarted{}))
	during := phase()
	must(t, j.Close())
	if after := phase(); during != PhaseRunning || after != PhasePending {
		t.Errorf("the task is %s, and then %s", during, after)
	}
}

func TestHeartbeatStaysAheadUntilClose(t *testing.T) {
	dir, _ := written(t)
	must(t, os.WriteFile(dir.Hold(), nil, 0o600))
	must(t, os.Chtimes(dir.Hold(), time.Time{}, time.Unix(1000, 0)))
	dated := func() time.Time {
		info, err := os.Stat(dir.Hold())
		must(t, err)
		return info.ModTime()
	}
	j := open(t, dir)
	if got := j.LastAlive(); got.Unix() != 1000 {
		t.Errorf("last alive at %v", got)
	}
	start := time.Now()
	j.Heartbeat()
	if !dated().After(start) {
		t.Errorf("a writer that started at %v has dated its hold %v", start, dated())
	}
	must(t, j.Close())
	if dated().After(time.Now()) {
		t.Errorf("a closed journal is alive until %v", dated())
	}
}

func TestOnlyTheOwnerCanRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := In(t.TempDir())
	j := open(t, dir)
	defer j.Close()
	j.Announce("p1", "A", Activity{Step: 1, Text: "working"})
	must(t, filepath.Walk(string(dir), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}
