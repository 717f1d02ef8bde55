package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// world is a branch whose code is the list of the changes on it.
type world struct {
	mu      sync.Mutex
	branch  string
	history []string
	// clashes and breaks hold the pairs of changes that conflict, and that fail
	// the checks together.
	clashes, breaks [][2]string
}

func (w *world) tip(context.Context) (Top, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return Top{Commit: w.branch, Code: w.branch}, nil
}

func holdsPair(code string, pairs [][2]string) bool {
	changes := strings.Fields(code)
	return slices.ContainsFunc(
		pairs, func(p [2]string) bool { return slices.Contains(changes, p[0]) && slices.Contains(changes, p[1]) },
	)
}

// change is a candidate that takes a while to check.
type change struct {
	*world
	name        string
	checkTime   time.Duration
	onto, code  string
	checked     map[string]bool
	err         error
	checkedLast string
}

func (c *change) Stack(_ context.Context, onto Top) (Top, error) {
	c.onto, c.code = onto.Code, onto.Code+" "+c.name
	if holdsPair(c.code, c.clashes) {
		return Top{}, ErrUnfit
	}
	return Top{Commit: c.code, Code: c.code}, nil
}

func (c *change) Check(context.Context) error {
	if !c.checked[c.code] {
		time.Sleep(c.checkTime)
		c.checked[c.code] = true
	}
	if c.checkedLast = c.code; holdsPair(c.code, c.breaks) {
		return ErrUnfit
	}
	return nil
}

func (c *change) Land(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.branch != c.onto {
		return ErrMoved
	}
	if c.checkedLast != c.code {
		return errors.New("asked to land code that was not checked")
	}
	c.branch, c.history = c.code, append(c.history, c.code)
	return nil
}

// submit sends each change to a queue after its delay, and waits for all.
func submit(w *world, changes []*change, delays []time.Duration) {
	q := Queue{Tip: w.tip}
	var all sync.WaitGroup
	for i, c := range changes {
		all.Go(func() {
			time.Sleep(delays[i])
			c.err = q.Submit(context.Background(), c)
		})
	}
	all.Wait()
}

func TestCandidatesThatComeTogetherWaitForOneRoundOfChecks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{branch: "base"}
		var changes []*change
		for _, name := range []string{"a", "b", "c", "d"} {
			changes = append(changes, &change{world: w, name: name, checkTime: time.Minute, checked: map[string]bool{}})
		}
		start := time.Now()
		submit(w, changes, make([]time.Duration, len(changes)))
		if took := time.Since(start); took != time.Minute || len(w.history) != len(changes) {
			t.Errorf("%d landed after %s on the fake clock, want all after one check's time", len(w.history), took)
		}
		for _, c := range changes {
			if len(c.checked) != 1 {
				t.Errorf("%s was checked on %v, want once", c.name, c.checked)
			}
		}
	})
}

func TestQueueKeepsTheBranchGreen(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		n := rapid.IntRange(1, 7).Draw(rt, "changes")
		name := rapid.Map(rapid.IntRange(0, n-1), func(i int) string { return fmt.Sprint("c", i) })
		pairs := rapid.SliceOfN(
			rapid.Custom(func(rt *rapid.T) [2]string { return [2]string{name.Draw(rt, "a"), name.Draw(rt, "b")} }), 0, 3,
		)
		seconds := rapid.Map(rapid.IntRange(0, 5), func(s int) time.Duration { return time.Duration(s) * time.Second })
		w := &world{branch: "base", clashes: pairs.Draw(rt, "clashes"), breaks: pairs.Draw(rt, "breaks")}
		changes := make([]*change, n)
		for i := range changes {
			changes[i] = &change{
				world: w, name: fmt.Sprint("c", i), checkTime: seconds.Draw(rt, "check"), checked: map[string]bool{},
			}
		}
		delays, userCommits := rapid.SliceOfN(seconds, n, n).Draw(rt, "delays"), seconds.Draw(rt, "user")

		synctest.Test(t, func(*testing.T) {
			var user sync.WaitGroup
			user.Go(func() {
				time.Sleep(userCommits)
				w.mu.Lock()
				defer w.mu.Unlock()
				w.branch += " user"
			})
			submit(w, changes, delays)
			user.Wait()
		})

		for _, code := range w.history {
			if holdsPair(code, w.breaks) || holdsPair(code, w.clashes) {
				rt.Errorf("the branch held %q, which is red", code)
			}
		}
		for _, c := range changes {
			landed := strings.Count(w.branch+" ", " "+c.name+" ")
			atFault := holdsPair(w.branch+" "+c.name, slices.Concat(w.breaks, w.clashes))
			landedOnce := c.err == nil && landed == 1
			rightlyRefused := errors.Is(c.err, ErrUnfit) && landed == 0 && atFault
			if !landedOnce && !rightlyRefused {
				rt.Errorf("%s ended with %v, and the branch is %q", c.name, c.err, w.branch)
			}
		}
		if !strings.Contains(w.branch, "user") {
			rt.Errorf("the user's commit is not in %q", w.branch)
		}
	})
}
