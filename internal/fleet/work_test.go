//go:build unix

package fleet

import (
	"context"
	"os"
	"strings"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
)

// enter gives this process the site's variables and no others, until the test ends.
func (s *site) enter(env ...string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		s.Setenv(name, "") // so that it is restored
		s.check(os.Unsetenv(name))
	}
	for _, entry := range append(s.env, env...) {
		name, value, _ := strings.Cut(entry, "=")
		s.Setenv(name, value)
	}
}

// pair is a coordinator and a worker between which the test, and not Temporal,
// carries the ticket and the receipt.
type pair struct {
	*site
	coordinator *Coordinator
	machine     *machine
	job         step.Job
}

func newPair(t *testing.T, agent string) *pair {
	s := newSite(t, agent, "A")
	s.enter(s.clone("w1")...)
	repo, err := git.Open(t.Context(), s.path("repo"))
	s.check(err)
	j, err := journal.Open(journal.In(repo.GitDir))
	s.check(err)
	t.Cleanup(func() { _ = j.Close() })
	c, err := config.Load("")
	s.check(err)
	clone, err := git.Open(t.Context(), s.path("w1"))
	s.check(err)
	m := &machine{workerFlags: workerFlags{name: "w1", jobs: 1}, repo: clone, dir: t.TempDir(), alive: t.Context()}
	s.check(m.equip(t.Context()))
	return &pair{
		site: s, machine: m,
		coordinator: &Coordinator{id: "test", remote: "hub", repo: repo, journal: j, config: &c, depot: depot{repo, "hub"}},
		job: step.Job{
			Slot:     7,
			TaskID:   "A",
			From:     step.At(s.sh("git -C repo rev-parse HEAD")),
			Evidence: "A/1",
			Watch:    []string{"prd.json", "progress.txt"},
			Own:      []string{"prd.json", "progress.txt"},
			Inputs:   plan.Files{"prd.json": []byte("{}"), "progress.txt": []byte("so far\n")},
			Calls: []step.Call{
				{ID: 3, Agent: "scripted", Step: step.Step{Kind: step.Agent, Name: step.Implement, Effect: step.Builds}},
			},
		},
	}
}

// perform returns the job's result as the engine gets it, and the report.
func (p *pair) perform(ctx context.Context) (step.Result, report) {
	c, m := p.coordinator, p.machine
	ticket, err := c.post(ctx, p.job)
	p.check(err)
	t := &try{machine: m, ticket: ticket, slot: 1, results: map[int]step.Result{}}
	t.depot, err = m.depot(ctx, ticket)
	p.check(err)
	p.check(t.depot.fetch(ctx, 0, orderRef(t.Job), ""))
	o, err := unpack[order](ctx, m.repo, t.Order)
	p.check(err)
	r, err := t.work(ctx, o)
	p.check(err)
	parcel, err := pack(ctx, m.repo, r.Product.Commit, r)
	p.check(err)
	got, err := t.deliver(ctx, receipt{reportRef(t.Job, 1), parcel})
	p.check(err)

	p.check(c.depot.fetch(ctx, 0, got.Ref, ""))
	r, err = unpack[report](ctx, c.repo, got.Commit)
	p.check(err)
	engine := &try{results: map[int]step.Result{}}
	p.check(c.file(p.job, r, engine))
	return engine.results[3], r
}

func TestAJobTravelsWholeThroughGit(t *testing.T) {
	p := newPair(t, `
cat "$(sed -n 's/^see //p' "$WORK/A.prompt")" >seen.txt
printf 'GIF89a new' >"$RALPH_EVIDENCE_DIR/new.gif"
echo learnt >>progress.txt
echo "said by the agent"; claim`)
	evidence := "repo/.git/ralph/evidence/A/1/"
	p.write(evidence+"old.gif", "GIF89a old")
	large := strings.Repeat("more than Temporal takes\n", 200_000)
	call := &p.job.Calls[0]
	call.Prompt, call.Step.Log.Path = "see "+p.coordinator.evidenceDir(p.job)+"/old.gif\n"+large, "logs/copy.log"

	result, r := p.perform(t.Context())
	p.equal("claimed on", result.Claimed && result.Worker == "w1", true)
	p.equal("the whole prompt", strings.HasSuffix(p.read("A.prompt"), large), true)
	p.equal("the prompt names the coordinator's folder", strings.Contains(p.read("A.prompt"), evidence), false)
	p.equal("the code", p.sh("git -C repo show "+r.Product.Commit+":seen.txt"), "GIF89a old")
	p.equal("the progress log", string(result.Left["progress.txt"]), "so far\nlearnt\n")
	p.equal("the plan", string(result.Left["prd.json"]), "{}")
	p.equal("the new screenshot", p.read(evidence+"new.gif"), "GIF89a new")
	p.match(strings.Join(result.Evidence, " "), `^/\S+/A/1/new.gif /\S+/A/1/old.gif$`)
	p.match(p.read("repo/.git/ralph/steps/3/output.log"), "said by the agent")
	p.match(p.read("repo/logs/copy.log"), "said by the agent")
	p.equal(
		"refs on the remote", p.sh("git -C remote.git for-each-ref --format='%(refname)'"),
		"refs/ralph/fleet/test/3/order\nrefs/ralph/fleet/test/3/report-1",
	)
}

func TestAWorkersSecretsStayWithIt(t *testing.T) {
	const blabs = `echo "$WORKER_API_KEY"; echo "$WORKER_API_KEY" >>progress.txt; echo fine >fine.txt; `
	for name, c := range map[string]struct {
		agent   string
		refused bool
	}{
		"in words":         {`git add -A; git commit -qm "Use $WORKER_API_KEY"`, false},
		"in a file":        {`echo "key = $WORKER_API_KEY" >settings.ini`, true},
		"in a binary file": {`printf '\0\1%s' "$WORKER_API_KEY" >blob.bin`, true},
		"in a file's name": {`touch "$WORKER_API_KEY"`, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, blabs+c.agent+"; claim")
			result, r := p.perform(t.Context())
			p.equal(
				"the remote has the key",
				strings.Contains(p.sh("git -C remote.git cat-file --batch-all-objects --batch"), workerKey), false,
			)
			p.match(string(result.Left["progress.txt"]), "masked WORKER_API_KEY")
			p.equal("claimed", result.Claimed, !c.refused)
			p.equal("dropped", r.Product.Unchanged, c.refused)
			if c.refused {
				p.equal("outcome", result.Outcome, agent.Failed)
				p.match(result.Detail, "would commit the value of WORKER_API_KEY")
				p.equal(
					"kept on the worker",
					p.sh("cd w1 && git show $(git for-each-ref --format='%(refname)' refs/ralph/worker/unsent):fine.txt"), "fine",
				)
			}
		})
	}
}

func TestAWorkerDoesNotPassOverTheSandbox(t *testing.T) {
	p := newPair(t, "claim")
	_, err := (&try{machine: p.machine, slot: 1}).work(t.Context(), order{Job: p.job, Sandbox: true})
	if err == nil || !strings.Contains(err.Error(), "--sandbox") || p.read("calls") != "" {
		t.Errorf("error %v, calls %q", err, p.read("calls"))
	}
}
