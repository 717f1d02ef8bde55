package overlap

import (
	"errors"
	"testing"
	"testing/synctest"

	"ralph/internal/engine/ready"
)

// chain returns a tracker of four jobs in which B has started from A's claimed work.
func chain() *Tracker {
	t := NewTracker(4, true)
	t.Start(ready.Start{Key: "A"})
	t.Claim("A", true)
	t.Start(ready.Start{Key: "B", Ahead: []string{"A"}})
	return t
}

func TestAwaitEndsWithTheEarlierTask(t *testing.T) {
	for landed, want := range map[bool]error{true: nil, false: ErrStranded} {
		synctest.Test(t, func(t *testing.T) {
			tracker, done := chain(), make(chan error, 1)
			go func() { done <- tracker.Await(t.Context(), "B") }()
			if synctest.Wait(); len(done) > 0 {
				t.Fatal("B goes on while A is running")
			}
			tracker.End("A", landed, nil)
			if err := <-done; !errors.Is(err, want) {
				t.Errorf("A landed: %t; B gets %v, want %v", landed, err, want)
			}
		})
	}
}

func TestReachShrinksWhileGuessesFailAndRecovers(t *testing.T) {
	tracker := chain()
	expect := func(after string, want int) {
		t.Helper()
		if _, _, reach := tracker.Now(); reach != want {
			t.Errorf("after %s the reach is %d, want %d", after, reach, want)
		}
	}
	expect("the start", 3)
	for range 3 {
		tracker.Claim("A", false)
		tracker.Claim("A", true)
	}
	expect("three rejections", 1)
	tracker.End("A", false, nil)
	expect("a block", 0)
	tracker.End("C", true, nil)
	expect("a landing", 1)
}

func TestCollidingTasksRunOneAtATime(t *testing.T) {
	tracker := NewTracker(8, true)
	tracker.Collide([]string{"list.txt"})
	for _, c := range []struct {
		file  string
		width int
	}{{"list.txt", 1}, {"a.txt", 2}, {"b.txt", 4}, {"list.txt", 4}} {
		tracker.End("T", true, []string{c.file})
		if _, width, _ := tracker.Now(); width != c.width {
			t.Errorf("after a change to %s, %d tasks may run, want %d", c.file, width, c.width)
		}
	}
}

func TestATaskThatResolvesIsNotOvertaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracker, entered := NewTracker(3, true), make(chan error, 1)
		leave, _ := tracker.Enter(t.Context(), true)
		go func() {
			_, err := tracker.Enter(t.Context(), false)
			entered <- err
		}()
		if synctest.Wait(); len(entered) > 0 {
			t.Fatal("another task went to the queue first")
		}
		leave()
		if err := <-entered; err != nil {
			t.Error(err)
		}
	})
}
