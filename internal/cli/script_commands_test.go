package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"

	"ralph/internal/journal"
	"ralph/internal/proc"
	"ralph/internal/test/scripttest"
)

var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"stories":   cmdStories,
	"spec":      cmdSpec,
	"repo":      cmdRepo,
	"browser":   cmdBrowser,
	"exits":     scripttest.Exits,
	"await":     cmdAwait,
	"crash":     cmdCrash,
	"gone":      cmdGone,
	"toolchain": cmdToolchain,
}

// cmdStories writes repo/prd.json. Each argument is an id, with the ids that it
// depends on after a colon: stories A: B:A C:A,B.
func cmdStories(ts *testscript.TestScript, _ bool, args []string) {
	var stories []string
	for _, arg := range args {
		id, needs, declared := strings.Cut(arg, ":")
		story := fmt.Sprintf(
			`    {"id": %q, "title": "Do %s", "acceptanceCriteria": ["%s works"], "passes": false`, id, id, id,
		)
		if declared {
			story += `, "dependsOn": [` + regexp.MustCompile(`[^,]+`).ReplaceAllString(needs, `"$0"`) + "]"
		}
		stories = append(stories, story+"}")
	}
	plan := "{\n  \"branchName\": \"work\",\n  \"userStories\": [\n" + strings.Join(stories, ",\n") + "\n  ]\n}\n"
	ts.Check(os.WriteFile(ts.Getenv("WORK")+"/repo/prd.json", []byte(plan), 0o644))
}

// cmdSpec writes the spec folder repo/specs/001-auth, with as many tasks as its
// argument says. Each depends on the one before it.
func cmdSpec(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	dir, needs := ts.Getenv("WORK")+"/repo/specs/001-auth/tasks/", ""
	ts.Check(os.MkdirAll(dir, 0o755))
	for n := 1; n <= count; n++ {
		id := fmt.Sprintf("TASK-%03d", n)
		task := fmt.Sprintf(
			"---\nid: %s\ntitle: Part %d\nstatus: pending\ndependencies: [%s]\n---\n\n## Acceptance Criteria\n\n- [ ] Part %[2]d works\n",
			id,
			n,
			needs,
		)
		ts.Check(writeUnlessThere(dir+id+".md", task))
		needs = id
	}
}

// cmdRepo commits everything in $WORK/repo to a new repository, and goes there.
func cmdRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Chdir(ts.Getenv("WORK") + "/repo"))
	ts.Check(
		ts.Exec(
			"sh", "-c",
			"git init -q --template= && mkdir .git/hooks .git/info && git add -A && git commit -q --allow-empty -m Start",
		),
	)
}

// cmdAwait waits until a file exists and, if one is given, matches a pattern.
func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + strings.Join(args[1:], " "))
	eventually(ts, func() bool {
		data, err := os.ReadFile(ts.MkAbs(args[0]))
		return err == nil && pattern.Match(data)
	})
}

// cmdGone waits until every process that a file lists has ended. Negated, it
// requires all to be running.
func cmdGone(ts *testscript.TestScript, neg bool, args []string) {
	for field := range strings.FieldsSeq(ts.ReadFile(args[0])) {
		pid, err := strconv.Atoi(field)
		ts.Check(err)
		if !neg {
			eventually(ts, func() bool { return !running(pid) })
		} else if !running(pid) {
			ts.Fatalf("process %d has ended", pid)
		}
	}
}

// cmdCrash kills the Ralph that holds the journal of the current folder, and
// returns once a file that is written counts as written afterwards.
func cmdCrash(ts *testscript.TestScript, _ bool, _ []string) {
	dir := journal.In(ts.MkAbs(".git"))
	pid, _ := journal.Holder(dir)
	started := ts.BackgroundCmds()
	i := slices.IndexFunc(started, func(cmd *exec.Cmd) bool { return cmd.Process.Pid == pid })
	if i < 0 {
		ts.Fatalf("no Ralph is running in the background")
	}
	ts.Check(started[i].Process.Kill())
	ts.Check(proc.AwaitRelease(context.Background(), dir.Hold()))
	clock := ts.Getenv("WORK") + "/clock"
	eventually(ts, func() bool {
		ts.Check(os.WriteFile(clock, []byte("now"), 0o644))
		now, nowErr := os.Stat(clock)
		hold, holdErr := os.Stat(dir.Hold())
		ts.Check(errors.Join(nowErr, holdErr))
		return now.ModTime().After(hold.ModTime())
	})
}

func running(pid int) bool {
	if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil && strings.Contains(string(stat), ") Z ") {
		return false
	}
	process, err := os.FindProcess(pid)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}

func eventually(ts *testscript.TestScript, holds func() bool) {
	if !scripttest.Eventually(holds) {
		ts.Fatalf("gave up waiting")
	}
}

// cmdToolchain puts the real go on PATH, with the settings under which its cache is warm.
func cmdToolchain(ts *testscript.TestScript, _ bool, _ []string) {
	names := []string{"GOROOT", "GOCACHE", "GOFLAGS", "CGO_ENABLED"}
	out, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	ts.Check(err)
	for i, value := range strings.Split(string(out), "\n")[:len(names)] {
		ts.Setenv(names[i], value)
	}
	ts.Setenv("GOPROXY", "off")
	ts.Check(os.Symlink(filepath.Join(ts.Getenv("GOROOT"), "bin", "go"), filepath.Join(ts.Getenv("WORK"), "bin", "go")))
}
