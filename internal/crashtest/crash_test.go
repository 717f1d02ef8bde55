//go:build unix

package crashtest

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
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
	for i := range len(all) / len(slotFlags) {
		s := all[i*len(slotFlags)+(i+setting("RALPH_TEST_SEED", 1)-1)%len(slotFlags)]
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
	if os.Getenv("RALPH_TEST_CRASH") == "" {
		t.Skip("set RALPH_TEST_CRASH=all to kill Ralph at every point")
	}
	for _, s := range scenarios() {
		t.Run(s.String(), func(t *testing.T) {
			want := s.reference(t)
			order := s.random().Perm(len(want.points))
			for _, i := range order[:min(len(order), setting("RALPH_TEST_CRASH", len(order)))] {
				t.Run(fmt.Sprint(i+1, " ", want.points[i]), func(t *testing.T) {
					t.Parallel()
					w := s.world(t)
					if !w.ralph(i+1, nil) {
						w.expect(want.outcome)
						t.Skip("this run had fewer points")
					}
					w.finish(want.outcome)
				})
			}
		})
	}
}
