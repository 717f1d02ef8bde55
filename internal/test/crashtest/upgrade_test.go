//go:build unix

package crashtest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestUpgrade has the release that wrote journal version 1 killed at a point, in place or
// in a worktree, and this Ralph finish the run with its default settings.
func TestUpgrade(t *testing.T) {
	release := os.Getenv("RALPH_TEST_RELEASE")
	if release == "" {
		t.Skip("needs that release's crash test binary, named ralph, in RALPH_TEST_RELEASE; run `bash .ci/run upgrade`")
	}
	for _, was := range []mode{{name: "in-place"}, {name: "worktree", flags: []string{"--worktree"}}} {
		s := scenario{"classic", modes[0]}
		killed := func(t *testing.T, point int) *world {
			w := s.world(t)
			args := w.args
			w.program, w.args = release, slices.Concat(args, was.flags)
			w.ralph(point, nil)
			w.program, w.args = w.dir+"/bin/ralph", args
			return w
		}
		t.Run(was.name, func(t *testing.T) {
			undisturbed := killed(t, 0)
			points, want := undisturbed.points(), undisturbed.substance()
			order := s.random().Perm(len(points))
			for _, i := range order[:min(len(order), setting("RALPH_TEST_CRASH", len(order)))] {
				t.Run(fmt.Sprint(i+1, " ", points[i]), func(t *testing.T) {
					t.Parallel()
					w := killed(t, i+1)
					w.ralph(0, nil)
					if diff := cmp.Diff(want, w.substance()); diff != "" {
						t.Errorf("the end differs (-undisturbed +killed):\n%s\n%s", diff, &w.output)
					}
				})
			}
		})
	}
}

// substance is the outcome without what differs between releases: the wording of the
// progress log, and the reviews.
func (w *world) substance() outcome {
	o := w.outcome()
	delete(o.Files, "progress.txt")
	o.Steps = slices.DeleteFunc(o.Steps, func(s string) bool { return strings.Contains(s, " review ") })
	return o
}
