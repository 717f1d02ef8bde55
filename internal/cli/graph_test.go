package cli

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var graphs = flag.Int("graphs", 4, "how many random plans TestRandomGraphs runs")

// fate is how the agent of a task in a random plan behaves.
type fate string

var fates = []fate{"good", "good", "good", "late", "clashes", "clashes", "rival", "rival", "hopeless"}

// graphAgent takes a random time, notes what it starts from, and acts out its
// task's fate. Two rivals pass the check alone and fail it together.
const graphAgent = `set -- $(grep "^$RALPH_TASK_ID " "$WORK/fates")
sleep "$3"
[ "$RALPH_STEP" = resolve ] || ls >"$1.done"
case $2.$RALPH_STEP.$RALPH_ATTEMPT in
hopeless.* | late.*.1) touch broken ;;
late.*) rm broken ;;
clashes.*) echo "$1" >shared ;;
rival.implement.1) touch "$1.rival" ;;
rival.*) rm -f "$1.rival" ;;
esac
claim
`

const graphCheck = `test ! -e broken && ! grep -q '<<<' shared && test "$(ls | grep -c rival)" -le 1`

// TestRandomGraphs runs seeded random plans through the whole of Ralph, side by
// side, with failures and in random finishing orders.
func TestRandomGraphs(t *testing.T) {
	params := scriptParams(t)
	params.Dir = t.TempDir()
	plans := map[string]graph{}
	for seed := range *graphs {
		name := fmt.Sprint("seed", seed)
		plans[name] = graph{randomNodes(rand.New(rand.NewPCG(uint64(seed), 1))), seed%2 == 0}
		if err := os.WriteFile(filepath.Join(params.Dir, name+".txtar"), []byte(plans[name].script()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	params.Cmds = maps.Clone(params.Cmds)
	params.Cmds["holds"] = func(ts *testscript.TestScript, _ bool, _ []string) { plans[ts.Name()].verify(ts) }
	testscript.Run(t, params)
}

type node struct {
	id    string
	needs []string
	fate  fate
	delay float64
}

// graph is a plan, and whether tasks may start from work that has not landed.
type graph struct {
	nodes   []node
	overlap bool
}

func randomNodes(r *rand.Rand) []node {
	g := make([]node, 5+r.IntN(4))
	hopeless := 0
	for i := range g {
		g[i] = node{id: fmt.Sprint("T", i), fate: fates[r.IntN(len(fates))], delay: r.Float64() / 5}
		if g[i].fate == "hopeless" {
			if hopeless++; hopeless > 2 { // three blocks in a row would end the run
				g[i].fate = "good"
			}
		}
		for _, earlier := range g[:i] {
			if r.IntN(4) == 0 {
				g[i].needs = append(g[i].needs, earlier.id)
			}
		}
	}
	return g
}

func (g graph) script() string {
	var stories, table strings.Builder
	code := 0
	for _, n := range g.nodes {
		fmt.Fprintf(&stories, " %s:%s", n.id, strings.Join(n.needs, ","))
		fmt.Fprintf(&table, "%s %s %.2f\n", n.id, n.fate, n.delay)
		if n.fate == "hopeless" {
			code = exitWorkLeft
		}
	}
	return fmt.Sprintf(`stories%s
repo
exits %d ralph run 0 -j 3 --no-overlap=%t --keep-going --attempts 2 --check 'sh $WORK/check.sh'
holds
exec sh -c 'for c in $(git rev-list main..work); do git checkout -q $c && sh $WORK/check.sh || exit 1; done'
-- repo/shared --
-- fates --
%s-- agent.sh --
%s-- check.sh --
%s
`, &stories, code, !g.overlap, &table, graphAgent, graphCheck)
}

// verify requires every task to have landed once, after those that it depends
// on and from a commit that held them, unless it or one of those is hopeless.
func (g graph) verify(ts *testscript.TestScript) {
	ts.Check(ts.Exec("git", "log", "--format=%s", "main..work"))
	log, calls := ts.ReadFile("stdout"), ts.ReadFile(ts.Getenv("WORK")+"/calls")
	stuck := map[string]bool{}
	for _, n := range g.nodes {
		waits := slices.ContainsFunc(n.needs, func(need string) bool { return stuck[need] })
		stuck[n.id] = waits || n.fate == "hopeless"
		if landed := strings.Count(log, "feat: "+n.id+" "); stuck[n.id] != (landed == 0) || landed > 1 {
			ts.Fatalf("%+v landed %d times", n, landed)
		}
		if waits && !g.overlap && strings.Contains(calls, n.id+" ") {
			ts.Fatalf("%+v was started, though it waits on a blocked task", n)
		}
		for _, need := range n.needs {
			if !stuck[n.id] && !strings.Contains(ts.ReadFile(n.id+".done"), need+".done") {
				ts.Fatalf("%+v started from a commit without %s", n, need)
			}
		}
	}
}
