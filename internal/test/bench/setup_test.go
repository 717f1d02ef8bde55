//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var scratch string

func TestMain(m *testing.M) {
	code := m.Run()
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

// binary builds ralph as a release is built.
var binary = sync.OnceValues(func() (_ string, err error) {
	if scratch, err = os.MkdirTemp("", "ralph-bench-"); err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "ralph")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, "ralph/cmd/ralph")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build ralph: %w\n%s", err, out)
	}
	return path, nil
})

// project is a folder with a HOME of its own, in which commands are measured.
type project struct {
	*testing.B
	dir string
	env []string
}

const gitConfig = "[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n"

// newProject returns a project whose agent is a shell script that is given the
// task's id in $RALPH_TASK_ID.
func newProject(b *testing.B, agent string) project {
	ralph, err := binary()
	if err != nil {
		b.Fatal(err)
	}
	home := b.TempDir()
	p := project{B: b, dir: filepath.Join(home, "repo"), env: []string{
		"HOME=" + home, "PATH=" + filepath.Dir(ralph) + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
	}}
	p.write("../.gitconfig", gitConfig)
	p.write("agent.sh", agent)
	p.write(
		"ralph.toml", "agent = \"scripted\"\nmax_iterations = 0\n[agents.scripted]\ncommand = [\"sh\", \"agent.sh\"]\n",
	)
	return p
}

func (p project) write(name, content string) {
	path := filepath.Join(p.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		p.Fatal(err)
	}
}

// plan writes a prd.json of tasks T0, T1 and so on. Unless nil, needs returns
// the ids that a task depends on.
func (p project) plan(tasks int, needs func(int) []string) {
	stories := make([]string, tasks)
	for i := range stories {
		stories[i] = fmt.Sprintf(
			`{"id": "T%d", "title": "Add part %[1]d", "description": "As a user, I want part %[1]d.", "acceptanceCriteria": ["It is there", "Tests pass"], "priority": %[1]d, "passes": false`,
			i,
		)
		if needs != nil {
			stories[i] += `, "dependsOn": ` + strings.ReplaceAll(fmt.Sprintf("%q", needs(i)), " ", ", ")
		}
		stories[i] += "}"
	}
	p.write("prd.json", "{\"userStories\": [\n"+strings.Join(stories, ",\n")+"\n]}\n")
}

func (p project) commit() { p.run(0, "git init -q -b main && git add -A && git commit -qm Start") }

// measure is what a command took.
type measure struct {
	time time.Duration
	// peakMiB is the largest resident size of the command or any of its children.
	peakMiB float64
}

// run runs a shell command that must exit with the given code.
func (p project) run(code int, script string) measure {
	p.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = p.dir, p.env
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != code {
		p.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	m := measure{time: time.Since(start), peakMiB: float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
	if runtime.GOOS == "darwin" { // which counts bytes
		m.peakMiB /= 1024
	}
	return m
}

// medians calls round for each iteration of a benchmark, and reports the median
// of every figure that it returns.
func medians(b *testing.B, round func() map[string]float64) {
	figures := map[string][]float64{}
	for b.Loop() {
		for unit, value := range round() {
			figures[unit] = append(figures[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range figures {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

func millis(d time.Duration, per int) float64 { return d.Seconds() * 1000 / float64(per) }
