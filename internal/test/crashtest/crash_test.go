//go:build unix

package crashtest

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// reference is a run that nobody killed.
type reference struct {
	outcome
	points []string
	took   time.Duration
}

func (s scenario) reference(t *testing.T) reference {
	w := s.world(t)
	start := time.Now()
	w.ralph(0, nil)
	r := reference{took: time.Since(start), points: w.points(), outcome: w.outcome()}
	rejected := slices.ContainsFunc(r.Steps, func(s string) bool { return strings.Contains(s, "rejected") })
	if !rejected || len(w.lines("hooked")) < 2 || len(r.Litter) > 0 {
		t.Fatalf("the run must have a rejection and two commits, and leave no litter: %+v\n%s", r.outcome, &w.output)
	}
	return r
}

func (s scenario) random() *rand.Rand {
	name := fnv.New64()
	fmt.Fprint(name, s)
	return rand.New(rand.NewPCG(uint64(setting("RALPH_TEST_SEED", 1)), name.Sum64()))
}

// TestSample kills one run of each archive again and again, each time a few
// points further on, so that many kills hit the recovery from the one before.
func TestSample(t *testing.T) {
	all := scenarios()
	for i := range len(all) / len(modes) {
		s := all[i*len(modes)+(i+setting("RALPH_TEST_SEED", 1)+1)%len(modes)]
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			want, random, w := s.reference(t), s.random(), s.world(t)
			kills := 0
			for kills < 8 && w.ralph(1+random.IntN(len(want.points)/3), nil) {
				kills++
			}
			if kills == 0 {
				t.Error("Ralph was never killed")
			}
			w.finish(want.outcome)
		})
	}
}

// TestEveryPoint kills a fresh run once at each point.
func TestEveryPoint(t *testing.T) {
	atEveryPoint(t, func(w *world, point int) {
		if !w.ralph(point, nil) {
			w.t.Log("this run had fewer points")
		}
	})
}

// TestFullDisk lets no write succeed from a point on.
func TestFullDisk(t *testing.T) {
	atEveryPoint(t, func(w *world, point int) {
		if w.byHand {
			w.t.Skip("the points of the manual loop lie in several processes")
		}
		cmd := w.command(w.t.Context(), "ralph", w.args...)
		cmd.Env = append(cmd.Env, "CRASH_FAULT=full", fmt.Sprint("CRASH_AT=", point))
		out, err := cmd.CombinedOutput()
		w.output.Write(append(out, "=== the disk has room again\n"...))
		if err != nil && !regexp.MustCompile(`(?i)file too large|file ?size limit|disk is full`).Match(out) {
			w.t.Errorf("the failure does not name its cause: %v\n%s", err, out)
		}
	})
}

// atEveryPoint has a fresh run disturbed at each point, and then finished.
func atEveryPoint(t *testing.T, disturb func(w *world, point int)) {
	if os.Getenv("RALPH_TEST_CRASH") == "" {
		t.Skip("set RALPH_TEST_CRASH=all to try every point")
	}
	for _, s := range scenarios() {
		t.Run(s.String(), func(t *testing.T) {
			want := s.reference(t)
			order := s.random().Perm(len(want.points))
			t.Logf("%d points", len(order))
			for _, i := range order[:min(len(order), setting("RALPH_TEST_CRASH", len(order)))] {
				t.Run(fmt.Sprint(i+1, " ", want.points[i]), func(t *testing.T) {
					t.Parallel()
					w := s.world(t)
					disturb(w, i+1)
					w.finish(want.outcome)
				})
			}
		})
	}
}

// Under --no-commit the user's edits are all that stands between the branch and
// Ralph's private ref. A kill before HEAD has moved there must not lose them.
func TestKillAsTheCheckoutIsTakenWithoutCommits(t *testing.T) {
	edited := func() *world {
		w := scenario{"classic", mode{flags: []string{"--no-commit"}}}.world(t)
		w.run("sh", "-c", "echo old >notes && git add notes && git commit -qnm Notes && echo new >notes")
		return w
	}
	w := edited()
	w.ralph(0, nil)
	point := slices.Index(w.points(), "after record checkout_taken") + 1
	if w = edited(); !w.ralph(point, nil) {
		t.Fatal("Ralph was not killed")
	}
	w.ralph(0, nil)
	if got := w.run("cat", "notes"); got != "new\n" {
		t.Errorf("the user's file holds %q\n%s", got, &w.output)
	}
}
