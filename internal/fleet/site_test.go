//go:build unix

package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"ralph/internal/cli"
	"ralph/internal/test/scripttest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ralph-fleet": func() {
		os.Exit(
			cli.Extension{Program: "ralph-fleet", Remote: &Coordinator{}, Commands: []*cobra.Command{WorkerCommand()}}.Main(),
		)
	}})
}

// tools are the only programs of the machine that a site can start, so that no
// test picks up a real agent.
const tools = "ralph-fleet git sh cat ls mkdir printf sed sleep touch"

// prelude comes before a site's agent script. The agent approves every review. It notes
// any other call in $WORK/calls, and its prompt in $WORK/TASK.prompt.
const prelude = `#!/bin/sh
if [ "$RALPH_STEP" = review ]; then
	cat >"$WORK/$RALPH_TASK_ID.review"
	while [ -s "$WORK/hold-reviews" ]; do sleep 0.05; done
	echo 'Result: APPROVED'
	exit
fi
cat >"$WORK/$RALPH_TASK_ID.prompt"
echo "$RALPH_TASK_ID $RALPH_STEP $RALPH_ATTEMPT $WORKER" >>"$WORK/calls"
claim() { echo '<promise>DONE</promise>'; }
await() { while [ ! -e "$WORK/$1" ]; do sleep 0.05; done; }
first() { mkdir "$WORK/first-$RALPH_TASK_ID" 2>/dev/null; }
`

// site is a coordinator's checkout in repo/, a bare remote, and room for
// workers. Only the workers' homes configure the agent, "scripted".
type site struct {
	testing.TB
	dir string
	env []string
	// address is where Temporal is, once it has been started.
	address string
}

// newSite commits a plan of independent tasks. The remote stays empty.
func newSite(tb testing.TB, agent string, tasks ...string) *site {
	s := &site{TB: tb, dir: tb.TempDir()}
	s.env = []string{
		"WORK=" + s.dir, "HOME=" + s.path("home"), "PATH=" + s.path("bin"), "TMPDIR=" + tb.TempDir(),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + s.path("gitconfig"),
	}
	s.write("gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	s.write("bin/scripted", prelude+agent)
	s.write("calls", "")
	for name := range strings.FieldsSeq(tools) {
		path, err := exec.LookPath(name)
		s.check(err)
		s.check(os.Symlink(path, s.path("bin/"+name)))
	}
	stories := make([]string, len(tasks))
	for i, id := range tasks {
		stories[i] = fmt.Sprintf(
			`{"id": %q, "title": "Do %s", "acceptanceCriteria": ["It works"], "dependsOn": [], "passes": false}`, id, id,
		)
	}
	s.write("repo/prd.json", "{\"branchName\": \"work\", \"userStories\": [\n"+strings.Join(stories, ",\n")+"\n]}\n")
	s.sh(
		"git init -q --bare remote.git && cd repo && git init -q && git add -A && git commit -qm Start && git remote add hub $WORK/remote.git",
	)
	return s
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, content string) {
	s.check(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.check(os.WriteFile(s.path(name), []byte(content), 0o755))
}

// read returns a file's content, which is empty until there is one.
func (s *site) read(name string) string {
	data, _ := os.ReadFile(s.path(name))
	return string(data)
}

// sh runs a script in the site's folder, and returns its output.
func (s *site) sh(script string) string {
	s.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// match requires text to match a pattern, in which ^ and $ are a line's ends.
func (s *site) match(text, pattern string) {
	s.Helper()
	if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		s.Errorf("no match for %q in:\n%s", pattern, text)
	}
}

func (s *site) equal(what string, got, want any) {
	s.Helper()
	if got != want {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	if !scripttest.Eventually(holds) {
		s.Fatalf("gave up waiting for %s", what)
	}
}

// await waits for a file to match a pattern, and returns the last group.
func (s *site) await(name, pattern string) string {
	s.Helper()
	var groups []string
	s.eventually(fmt.Sprintf("%q in %s", pattern, name), func() bool {
		groups = regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(s.read(name))
		return groups != nil
	})
	return groups[len(groups)-1]
}

// process is a program that a site has started, and kills in the end.
type process struct {
	*site
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

func (s *site) start(dir string, env []string, args ...string) *process {
	log, err := os.CreateTemp(s.dir, "*.log")
	s.check(err)
	defer log.Close()
	p := &process{
		site: s, cmd: exec.Command(args[0], args[1:]...), log: filepath.Base(log.Name()), ended: make(chan struct{}),
	}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = s.path(dir), slices.Concat(s.env, env), log, log
	s.check(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	s.Cleanup(func() {
		if p.kill(); s.Failed() {
			s.Logf("%s:\n%s", strings.Join(args, " "), p.output())
		}
	})
	return p
}

func (p *process) output() string { return p.read(p.log) }

func (p *process) signal(sig syscall.Signal) { p.check(p.cmd.Process.Signal(sig)) }

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

// exits waits for the process to end with a code, and returns its output.
func (p *process) exits(code int) string {
	p.Helper()
	select {
	case <-p.ended:
	case <-time.After(5 * time.Minute):
		p.Fatal("gave up waiting for the end")
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.Fatalf("exit code %d, want %d", got, code)
	}
	return p.output()
}

// freeAddress returns a port of this machine on which nothing listens.
func (s *site) freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	defer listener.Close()
	return listener.Addr().String()
}

// temporal starts the site's own server. With --db-filename, one that is
// started again goes on where the last one stopped.
func (s *site) temporal(flags ...string) *process {
	if os.Getenv("RALPH_TEST_TEMPORAL") == "" {
		s.Skip("set RALPH_TEST_TEMPORAL=1 to test against the temporal on PATH")
	}
	if s.address == "" {
		s.address = s.freeAddress()
	}
	host, port, _ := net.SplitHostPort(s.address)
	p := s.start("", []string{"TEMPORAL_VERSION_CHECK_DISABLED=1"},
		append([]string{"temporal", "server", "start-dev", "--headless", "--ip", host, "--port", port}, flags...)...)
	s.await(p.log, "Server: ")
	return p
}

// clone makes a worker's clone and home, and returns its variables.
func (s *site) clone(name string) []string {
	s.sh("git clone -q remote.git " + name)
	// The scripted agent leaves its traces beside the clones, where the sandbox allows none.
	s.write(name+"-home/.config/ralph/config.toml", "sandbox = false\n[agents.scripted]\ncommand = [\"scripted\"]\n")
	home := s.path(name + "-home")
	return []string{
		"WORKER=" + name, "HOME=" + home, "XDG_CONFIG_HOME=" + home + "/.config", "WORKER_API_KEY=" + workerKey,
	}
}

// workerKey is a secret that only workers have.
const workerKey = "k3y-0f-the-W0rker-0nly"

func (s *site) worker(name string, flags ...string) *process {
	p := s.start(
		name,
		s.clone(name),
		append([]string{"ralph-fleet", "worker", "--temporal", s.address, "--name", name}, flags...)...)
	s.await(p.log, "msg=ready")
	return p
}

func (s *site) ralph(args ...string) *process {
	return s.start("repo", nil, append([]string{"ralph-fleet"}, args...)...)
}

// run starts a coordinator.
func (s *site) run(flags ...string) *process {
	return s.ralph(
		append(
			[]string{"run", "--temporal", s.address, "--remote", "hub", "--agent", "scripted", "--max-iterations", "0"},
			flags...)...)
}

// landed requires every task to be done at its first attempt in a commit of its
// own, and nothing to be left on the remote.
func (s *site) landed() {
	s.Helper()
	var status struct {
		Tasks []struct {
			ID, State string
			Attempts  int
		}
	}
	err := json.Unmarshal([]byte(s.ralph("status", "--json").exits(0)), &status)
	if err == nil && len(status.Tasks) == 0 {
		err = errors.New("the status lists no task")
	}
	s.check(err)
	for _, task := range status.Tasks {
		s.equal(task.ID, fmt.Sprint(task.State, " after ", task.Attempts), "done after 1")
	}
	s.equal("commits", s.sh("git -C repo rev-list --count main..work"), fmt.Sprint(len(status.Tasks)))
	s.equal("refs on the remote", s.sh("git -C remote.git for-each-ref"), "")
}
