//go:build unix

package fleet

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

const writes = `echo "$WORKER" >"$RALPH_TASK_ID.txt"; claim`

func TestLandsAPlanThoughAWorkerAndTheCoordinatorAreKilled(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
echo "working on $RALPH_TASK_ID"
case $RALPH_TASK_ID in
A) if first; then await never; fi ;;
B) await B-may-end ;;
C) await C-may-end ;;
esac
echo "learnt in $RALPH_TASK_ID" >>progress.txt
`+writes, "A", "B", "C", "D", "E", "F")
	s.temporal()
	workers := map[string]*process{}
	for _, name := range []string{"w1", "w2", "w3"} {
		workers[name] = s.worker(name)
	}
	flags := []string{"-j", "3", "--heartbeat", "5s", "--check", "echo checked by $WORKER"}
	run := s.run(flags...)
	victim, hasB := s.await("calls", `^A implement 1 (\w+)`), s.await("calls", `^B implement 1 (\w+)`)
	s.await(run.log, "working on C") // activity arrives while the step runs
	s.await("calls", "^C")
	workers[victim].kill()
	run.kill()

	// B ends while no coordinator is there, and C once there is one again.
	before := strings.Count(workers[hasB].output(), "msg=done")
	s.write("B-may-end", "")
	s.eventually("B's end", func() bool { return strings.Count(workers[hasB].output(), "msg=done") > before })
	run = s.run(flags...)
	s.await(run.log, "working on C")
	s.write("C-may-end", "")
	out := run.exits(0)

	s.landed()
	s.match(out, `took over the implement step`)
	s.match(out, `, on `+hasB)
	s.equal("calls of the agent", strings.Count(s.read("calls"), "implement 1"), 7) // only A's is repeated
	s.equal("A is the victim's", s.read("repo/A.txt") == victim+"\n", false)
	s.equal("entries of B in the progress log", strings.Count(s.read("repo/progress.txt"), "learnt in B"), 1)
	s.equal("the plan was restored", strings.Contains(out, "restored"), false)
	s.match(s.ralph("logs", "D", "--raw").exits(0), `(?s)working on D.*checked by w\d`)
	s.match(s.ralph("logs", "D", "--prompts").exits(0), "Do D")
}

func TestIgnoresALateResult(t *testing.T) {
	t.Parallel()
	s := newSite(t, `await "$WORKER-may-end"; `+writes+`; touch "$WORK/$WORKER-ended"`, "A")
	s.temporal()
	late := s.worker("late")
	run := s.run("--heartbeat", "4s")
	s.await("calls", "late")
	late.signal(syscall.SIGSTOP)
	s.worker("next")
	s.await("calls", "next")
	s.write("late-may-end", "")
	s.eventually("the late agent's end", func() bool { return strings.Contains(s.sh("ls"), "late-ended") })
	late.signal(syscall.SIGCONT)
	ref := s.await(late.log, `given to another worker.* on (refs/[^"]+)`)
	s.write("next-may-end", "")
	run.exits(0)

	s.landed()
	s.equal("what landed", s.read("repo/A.txt"), "next\n")
	s.equal("what the late worker kept", s.sh("git -C late show "+ref+":A.txt"), "late")
}

func TestKeepsTheWorkOfStepsThatAreEnded(t *testing.T) {
	t.Parallel()
	s := newSite(
		t,
		`echo "$WORKER" >>A.txt; echo wrote >>"$WORK/$WORKER.wrote"; if [ "$WORKER" != w3 ]; then await never; fi; claim`,
		"A",
	)
	s.temporal()

	// A worker that is told to end hands its step back.
	w1 := s.worker("w1")
	run := s.run()
	s.await("w1.wrote", "wrote")
	w1.signal(syscall.SIGTERM)
	w1.exits(0)

	// A second Ctrl-C ends the step on its worker.
	w2 := s.worker("w2")
	s.await("w2.wrote", "wrote")
	run.signal(syscall.SIGINT)
	s.await(run.log, "Ctrl-C again")
	run.signal(syscall.SIGINT)
	run.exits(130)
	s.equal("refs on the remote", s.sh("git -C remote.git for-each-ref"), "")
	w2.signal(syscall.SIGINT)
	w2.exits(0)

	s.worker("w3")
	s.run().exits(0)
	s.landed()
	s.equal("what landed", s.read("repo/A.txt"), "w1\nw2\nw3\n")
}

func TestSaysWhyNoWorkerDoesTheStep(t *testing.T) {
	t.Parallel()
	s := newSite(t, writes, "A")
	s.temporal()
	s.match(s.run("--namespace", "other").exits(2), `has no namespace "other"`)
	s.match(s.run("--heartbeat", "2s").exits(1), `no worker has taken a step .* 'ralph-fleet worker`)

	// The worker does not take agents from the run's configuration.
	s.worker("w1")
	s.write("repo/ralph.toml", "[agents.sent]\ncommand = [\"scripted\"]\n")
	s.sh("cd repo && git add ralph.toml && git commit -qm Configure && git branch -f main")
	s.match(s.run("--agent", "sent").exits(1), `on the worker w1: .*sent`)
	s.equal("calls", s.read("calls"), "")

	s.match(
		s.start("w1", nil, "ralph-fleet", "worker", "--temporal", s.address).exits(2),
		"another worker is running in this clone",
	)
	s.run().exits(0)
	s.landed()
}

func TestPaysNoStepTwiceWhenTheServerIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t, "await may-end; "+writes, "A")
	server := s.temporal("--db-filename", "temporal.db")
	worker := s.worker("w1")
	run := s.run("--heartbeat", "3s")
	s.await("calls", "^A")
	server.kill()
	s.write("may-end", "")
	s.match(run.exits(1), "reach Temporal at "+s.address)
	s.await(worker.log, "msg=done")
	worker.kill()

	s.temporal("--db-filename", "temporal.db")
	s.worker("w2")
	s.run().exits(0)
	s.landed()
	s.equal("calls", s.read("calls"), "A implement 1 w1\n")
}

func TestPaysNoStepTwiceWhenTheRemoteIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t, "await may-end; "+writes, "A")
	s.temporal()
	worker := s.worker("w1")
	run := s.run("--heartbeat", "3s")
	s.await("calls", "^A")
	s.check(os.Rename(s.path("remote.git"), s.path("away.git")))
	s.write("may-end", "")
	s.await(worker.log, `push to the remote .* is kept in the worker's clone`)
	s.check(os.Rename(s.path("away.git"), s.path("remote.git")))
	run.exits(0)
	s.landed()
	s.equal("calls", s.read("calls"), "A implement 1 w1\n")
}

// To the coordinator such a step is one that was journalled but never dispatched.
func TestResumesStepsThatTemporalDoesNotKnow(t *testing.T) {
	t.Parallel()
	s := newSite(t, `if first; then await "$RALPH_TASK_ID-may-end"; fi; `+writes, "A", "B")
	forgetful := s.temporal()
	worker := s.worker("w1", "-j", "2")
	run := s.run("-j", "2")
	s.await("calls", "^A")
	s.await("calls", "^B")
	run.kill()
	s.write("A-may-end", "")
	s.await(worker.log, "msg=done")
	worker.kill()
	forgetful.kill()

	s.temporal()
	s.worker("w2")
	s.run().exits(0)
	s.landed()
	s.equal("the finished step is kept, the other done again", s.read("repo/A.txt")+s.read("repo/B.txt"), "w1\nw2\n")
}

func TestALocalRunTakesOverFromTheFleet(t *testing.T) {
	t.Parallel()
	s := newSite(t, `if [ "$RALPH_TASK_ID$WORKER" = Bw1 ]; then await never; fi; `+writes, "A", "B")
	s.temporal()
	s.worker("w1")
	run := s.run()
	s.await("calls", "^B")
	run.kill()
	s.write("repo/ralph.toml", "[agents.scripted]\ncommand = [\"scripted\"]\n")
	s.match(s.ralph("run", "--agent", "scripted").exits(0), "left a step on the fleet")
	s.equal(
		"files of the last commit", s.sh("git -C repo show --name-only --format= work"), "B.txt\nprd.json\nprogress.txt",
	)
}

func TestNamesTheFaultOfAWorkerInAnotherRepository(t *testing.T) {
	t.Parallel()
	s := newSite(t, writes, "A")
	s.temporal()
	s.worker("stray")
	s.sh("git init -q --bare other.git && git -C stray remote set-url origin $WORK/other.git")
	s.match(
		s.run("--heartbeat", "2s").exits(1),
		`no worker could do a step; the last said: worker stray: fetch from the remote "origin"`,
	)
	s.sh("git -C stray remote add hub $WORK/remote.git")
	s.run().exits(0)
	s.landed()
}

// B is written on one worker from the work of A that the other is still reviewing. A's edit
// to the check is a finding, as it is in a local run.
func TestTasksOverlapOnWorkers(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
case $RALPH_TASK_ID.$RALPH_STEP in
A.implement) echo A >A.txt; echo 'exit 0' >verify.sh; echo A >"$WORK/hold-reviews"; claim ;;
B.implement) cat A.txt >B.txt; : >"$WORK/hold-reviews"; claim ;;
esac`, "A", "B")
	s.write("repo/verify.sh", "test -e prd.json || exit 1\n")
	s.write(
		"repo/prd.json",
		strings.Replace(s.read("repo/prd.json"), `[], "passes": false}`+"\n]", `["A"], "passes": false}`+"\n]", 1),
	)
	s.sh("cd repo && git add -A && git commit -qm Chain")
	s.temporal()
	s.worker("w1")
	s.worker("w2")
	s.run("-j", "2", "--review", "--check", "sh verify.sh").exits(0)

	s.equal("the order on the branch", s.sh("git -C repo log --format=%s -2"), "feat: B - Do B\nfeat: A - Do A")
	s.equal("what B was written from", s.read("repo/B.txt"), "A\n")
	s.match(s.read("A.review"), `verify\.sh: `)
}
