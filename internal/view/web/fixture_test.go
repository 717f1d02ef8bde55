package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

// hostile tries to leave its place in markup, an address, a shell and a terminal.
const hostile = `../"'><img src=x onerror=alert(1)></title></svg><script>alert(2)</script>&task=$(id)#`

var (
	implement = step.Step{Kind: step.Agent, Name: step.Implement, Effect: step.Builds}
	review    = step.Step{Kind: step.Agent, Name: step.Review}
	verify    = step.Step{Kind: step.Check, Name: step.Verify}
)

// fixture is a dashboard, and the journal and plan that it follows.
type fixture struct {
	t       testing.TB
	dir     journal.Dir
	file    atomic.Pointer[plan.Plan]
	board   *Dashboard
	journal *journal.Journal
	steps   int
	orders  chan view.Order
	moved   map[string]string
}

func newFixture(t testing.TB, tasks ...plan.Task) *fixture {
	f := &fixture{t: t, dir: journal.In(t.TempDir()), orders: make(chan view.Order, 10)}
	f.setPlan(tasks...)
	f.board = New(f.dir, suggest.Place{Usual: "prd.json"}, f, f.send)
	return f
}

func (f *fixture) Current(context.Context) (*plan.Plan, error) {
	if p := f.file.Load(); p != nil {
		return p, nil
	}
	return nil, os.ErrNotExist
}

func (f *fixture) Reinstated(context.Context, *plan.Plan) ([]string, error) { return nil, nil }

func (f *fixture) Moved(context.Context, view.Standing) (map[string]string, error) {
	return f.moved, nil
}

// send takes note of an order, and refuses one whose text says so.
func (f *fixture) send(_ context.Context, o view.Order) (string, error) {
	if o.Text == "refuse" {
		return "", errors.New("that is refused")
	}
	f.orders <- o
	return "It is done.", nil
}

// task returns an open task. It declares dependencies only if it is given some.
func task(id string, needs ...string) plan.Task {
	return plan.Task{ID: id, Title: "Build " + id, Status: plan.Open, DependsOn: needs}
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) setPlan(tasks ...plan.Task) {
	p := &plan.Plan{Path: "prd.json", Name: "Shop", Tasks: tasks, Files: plan.Files{"prd.json": fmt.Append(nil, tasks)}}
	for _, t := range tasks {
		p.Declared = p.Declared || t.DependsOn != nil
	}
	p, err := plan.New(p)
	f.must(err)
	f.file.Store(p)
}

// startRun begins a run, which is live until it is ended or killed.
func (f *fixture) startRun() {
	j, err := journal.Open(f.dir)
	f.must(err)
	f.journal = j
	f.t.Cleanup(func() { _ = j.Close() })
	f.add("", journal.Listing(f.file.Load(), "classic"),
		journal.RunStarted{PID: os.Getpid(), Flow: "classic", Branch: "main", Agent: "claude", Jobs: 2})
}

func (f *fixture) kill() { f.must(f.journal.Close()) }

func (f *fixture) add(key string, events ...journal.Payload) {
	f.t.Helper()
	f.must(f.journal.Append("p1", key, events...))
}

// begin starts a step of a task, and returns its ID.
func (f *fixture) begin(key string, slot int, s step.Step) int {
	f.steps++
	started := journal.StepStarted{ID: f.steps, Step: s, Slot: slot}
	f.journal.View(func(state *journal.State) { started.Attempt = state.Plan("p1").Task(key).Attempt() })
	if s.Kind == step.Agent {
		started.Agent = "claude"
	}
	f.add(key, journal.TaskStarted{Slot: slot}, started)
	return f.steps
}

// run records a whole step that leaves the work as it was.
func (f *fixture) run(key string, s step.Step, r step.Result) int {
	id := f.begin(key, 1, s)
	f.add(key, journal.StepFinished{ID: id, Result: r}, journal.WorkSaved{})
	return id
}

// build records a whole step that adds a line to a file.
func (f *fixture) build(key, file, line string) int {
	id := f.run(key, implement, said("Done.\n"+step.Done))
	f.write(f.dir.StepFile(id, journal.DiffFile), fmt.Appendf(nil,
		"diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%s\n", file, line))
	f.add(key, journal.WorkSaved{Work: &step.Work{
		Snapshot: step.Snapshot{Commit: "c0ffee"}, Revision: id, Changes: []step.Change{{Path: file, Added: 1}},
	}})
	return id
}

func (f *fixture) write(path string, data []byte) string {
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, data, 0o600))
	return path
}

func (f *fixture) screenshot(path string) string {
	var data bytes.Buffer
	f.must(png.Encode(&data, image.NewGray(image.Rect(0, 0, 16, 10))))
	return f.write(path, data.Bytes())
}

func said(message string) step.Result {
	usage := agent.Usage{Input: 1000, Output: 200, CostUSD: new(0.25)}
	return step.Result{
		Result: agent.Result{Outcome: agent.Finished, Message: message, Usage: usage}, Verdict: step.VerdictIn(message),
	}
}

// checked returns the result of a check that failed with output, or else passed.
func checked(output string) step.Result {
	result := check.Result{Name: "go test", Passed: output == "", Output: output, ExitCode: min(len(output), 1)}
	return step.Result{Result: agent.Result{Outcome: agent.Finished}, Checks: []step.Checked{{Result: result}}}
}

// hostileRun puts the hostile text everywhere that a user's or an agent's text can go.
func hostileRun(t *testing.T) *fixture {
	f := newFixture(
		t,
		plan.Task{
			ID: hostile, Title: hostile + "\x1b[31m\u202e", Description: hostile, Criteria: []string{hostile},
			Status: plan.Open,
		},
		task("B", hostile),
		task("C", "B"),
	)
	f.startRun()
	f.build(hostile, hostile, hostile)
	f.run(hostile, verify, checked(hostile))
	f.add(hostile, journal.Rejected{Reason: hostile, Feedback: hostile}, journal.Notice{Text: hostile, Warning: true})
	id := f.begin(hostile, 1, step.Step{Kind: step.Agent, Name: hostile, Role: hostile})
	f.journal.Announce("p1", hostile, journal.Activity{Step: id, Kind: agent.ToolCall, Tool: hostile, Text: hostile})
	f.add("B", journal.Asked{Question: hostile})
	approval := said(hostile)
	approval.Criteria = []step.Criterion{{Text: hostile, Verdict: hostile, Evidence: hostile}}
	f.run("C", review, approval)
	f.add("C", journal.Landed{Subject: hostile})
	return f
}

// largeRun has 1,000 tasks in layers of ten, of which 900 have landed.
func largeRun(t testing.TB) *fixture {
	name := func(i int) string { return fmt.Sprintf("T-%04d", i) }
	tasks := make([]plan.Task, 1000)
	for i := range tasks {
		if tasks[i] = task(name(i)); i >= 10 {
			tasks[i].DependsOn = []string{name(i - 10), name(i / 20)}
		}
	}
	f := newFixture(t, tasks...)
	f.startRun()
	for i := range 900 {
		events := []journal.Payload{journal.TaskStarted{}}
		for _, s := range []step.Step{implement, verify, review} {
			f.steps++
			events = append(events, journal.StepStarted{ID: f.steps, Step: s, Slot: 1 + i%3, Attempt: 1},
				journal.StepFinished{ID: f.steps, Result: said("Done.")}, journal.WorkSaved{})
		}
		f.add(name(i), append(events, journal.Landed{Commit: "c0ffee"})...)
	}
	return f
}

func (f *fixture) request(method, host, path string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, path, nil)
	r.Host = host
	w := httptest.NewRecorder()
	f.board.ServeHTTP(w, r)
	return w
}

func (f *fixture) get(format string, args ...any) *httptest.ResponseRecorder {
	return f.request(http.MethodGet, "127.0.0.1:8080", "/"+f.board.token+"/"+fmt.Sprintf(format, args...))
}

func (f *fixture) parts(query url.Values) map[string]drawn {
	f.t.Helper()
	w := f.get("parts?%s", query.Encode())
	var parts map[string]drawn
	if err := json.Unmarshal(w.Body.Bytes(), &parts); err != nil {
		f.t.Fatalf("status %d: %s", w.Code, w.Body)
	}
	return parts
}

func (f *fixture) part(name string) string { return f.parts(nil)[name].HTML }

func (f *fixture) detail(key string) string { return f.parts(url.Values{"task": {key}})["detail"].HTML }

// shows checks that html has each of the pieces, in order.
func shows(t *testing.T, html string, pieces ...string) {
	t.Helper()
	rest := html
	for _, piece := range pieces {
		var found bool
		if _, rest, found = strings.Cut(rest, piece); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", piece, html)
		}
	}
}

func hides(t *testing.T, html string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if strings.Contains(html, piece) {
			t.Errorf("%q is in:\n%s", piece, html)
		}
	}
}
