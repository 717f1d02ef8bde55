package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"ralph/internal/test/e2e/mockmodel"
	"ralph/internal/test/scripttest"
)

var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"model":   cmdModel,
	"logins":  cmdLogins,
	"program": cmdProgram,
	"replied": cmdReplied,
	"repo":    cmdRepo,
	"exits":   scripttest.Exits,
}

// modelKey finds a script's mock among its values.
type modelKey struct{}

// newModel returns a mock that lists its requests in $WORK/requests, and keeps
// the keys and text of each in $WORK/request/N, counting from 1.
func newModel(env *testscript.Env) *mockmodel.Server {
	var list strings.Builder
	count := 0
	return mockmodel.New(func(r mockmodel.Request) {
		count++
		fmt.Fprintln(&list, strings.TrimSpace(r.Model+" "+r.Reply))
		text := fmt.Sprintf("keys: %q\neffort: %s\n%s", r.Keys, r.Effort, r.Text)
		if err := errors.Join(
			writeFile(filepath.Join(env.WorkDir, "request", strconv.Itoa(count)), text),
			writeFile(filepath.Join(env.WorkDir, "requests"), list.String()),
		); err != nil {
			env.T().Log(err) // the script fails when it looks for the file
		}
	})
}

// cmdModel gives the mock the replies in a YAML file, where $WORK is expanded.
func cmdModel(ts *testscript.TestScript, _ bool, args []string) {
	decoder := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(ts.ReadFile(args[0]), "$WORK", ts.Getenv("WORK"))))
	decoder.KnownFields(true)
	var replies []mockmodel.Reply
	ts.Check(decoder.Decode(&replies))
	ts.Value(modelKey{}).(*mockmodel.Server).Script(replies)
}

// cmdReplied requires that the mock has given all its replies.
func cmdReplied(ts *testscript.TestScript, _ bool, _ []string) {
	if n := ts.Value(modelKey{}).(*mockmodel.Server).Unused(); n > 0 {
		ts.Fatalf("%d replies were not asked for", n)
	}
}

// cmdRepo commits everything in $WORK/repo to a new repository, and goes there.
func cmdRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Chdir(filepath.Join(ts.Getenv("WORK"), "repo")))
	ts.Check(ts.Exec("sh", "-c", "git init -q -b main && git add -A && git commit -q -m Start"))
}

// cmdProgram puts one more of the machine's programs on the script's PATH.
func cmdProgram(ts *testscript.TestScript, _ bool, args []string) {
	path, err := exec.LookPath(args[0])
	ts.Check(err)
	bin := ts.Getenv("WORK") + "/programs"
	ts.Check(os.MkdirAll(bin, 0o755))
	ts.Check(os.Symlink(path, filepath.Join(bin, args[0])))
	ts.Setenv("PATH", ts.Getenv("PATH")+string(os.PathListSeparator)+bin)
}
