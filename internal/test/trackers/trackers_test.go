package trackers

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ralph/internal/cli"
	"ralph/internal/test/scripttest"
	"ralph/internal/test/trackers/mockgithub"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ralph": func() { os.Exit(cli.Main()) }, "gh": standIn})
}

// install is the folder that holds the real gh and bd, or "".
var install = os.Getenv("RALPH_TEST_TRACKERS")

func TestScripts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripted agent needs a POSIX shell")
	}
	if install != "" {
		scripttest.RequireOffline(t)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": scripttest.Exits, "await": cmdAwait, "repo": cmdRepo, "put": cmdPut, "capture": cmdCapture,
		},
		Condition: func(name string) (bool, error) {
			if name != "real" {
				return false, errors.New("unknown condition")
			}
			return install != "", nil
		},
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
	})
}

// tools are the only programs of the machine that a script can start. Ralph and
// the stand-in for gh are this test's own binary.
const tools = `git sh cat chmod cp mv rm mkdir ls touch echo printf test true false sleep sed grep seq tr kill ralph gh`

// files are what each script starts with. The remotes are reached by an "ssh"
// that runs git's other end in the scratch folder.
var files = map[string]string{
	"bin/scripted": `#!/bin/sh
cat >"$WORK/prompts/$RALPH_TASK_ID.$RALPH_STEP"
if [ "$RALPH_STEP" = review ]; then echo 'Result: APPROVED'; exit; fi
echo "$RALPH_TASK_ID" >>"$WORK/calls"
[ ! -f "$WORK/agent.sh" ] || . "$WORK/agent.sh"
echo "$RALPH_TASK_ID" >"$RALPH_TASK_ID.txt"
echo '<promise>DONE</promise>'
`,
	"bin/local-ssh": "#!/bin/sh\ncd \"$WORK/remotes\" && exec sh -c \"git ${2#git-}\"\n",
	"calls":         "",
	"prompts/.keep": "",
	"github/.keep":  "",
	"repo/README":   "A shop.\n",
	"home/.gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" +
		"[core]\nsshCommand = local-ssh\n[ssh]\nvariant = simple\n",
	// The agent plays other people too, which no sandbox would let it.
	"home/.config/ralph/config.toml": "agent = \"scripted\"\nsandbox = false\n" +
		"[agents.scripted]\ncommand = [\"scripted\"]\n",
}

// setUp starts a script's mock, and gives it a HOME in which gh reaches nothing
// else. Testscript passes on none of the test's own environment.
func setUp(env *testscript.Env) error {
	work := env.WorkDir
	socket, err := serve(env)
	if err != nil {
		return err
	}
	env.Vars = append(env.Vars, "HOME="+work+"/home", "PATH="+work+"/bin", "MOCK_SOCKET="+socket,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+work,
		"GH_HOST="+mockgithub.Host, "GH_TOKEN=dummy", "GH_TELEMETRY=false", "GH_NO_UPDATE_NOTIFIER=1", "DO_NOT_TRACK=1")
	err = writeFile(work+"/home/.config/gh/config.yml", "version: 1\nhttp_unix_socket: "+socket+"\n")
	for name, content := range files {
		err = errors.Join(err, writeFile(filepath.Join(work, name), content))
	}
	programs := map[string]string{}
	for name := range strings.FieldsSeq(tools) {
		programs[name], _ = exec.LookPath(name)
	}
	if install != "" {
		programs["gh"], programs["bd"] = filepath.Join(install, "gh"), filepath.Join(install, "bd")
	}
	for name, path := range programs {
		if path != "" {
			err = errors.Join(err, os.Symlink(path, filepath.Join(work, "bin", name)))
		}
	}
	return err
}

func serve(env *testscript.Env) (socket string, err error) {
	dir, err := os.MkdirTemp("", "gh") // a socket's path must be short
	if err != nil {
		return "", err
	}
	env.Defer(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return "", err
	}
	resolve := func(rev string) string {
		if id, err := os.ReadFile(env.WorkDir + "/remotes/acme/shop.git/refs/heads/" + rev); err == nil {
			return strings.TrimSpace(string(id))
		}
		return rev
	}
	server := &http.Server{Handler: mockgithub.New(env.WorkDir+"/github", resolve)}
	go func() { _ = server.Serve(listener) }()
	env.Defer(func() { _ = server.Close() })
	return listener.Addr().String(), nil
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	return os.WriteFile(path, []byte(content), mode)
}

// cmdRepo commits $WORK/repo, pushes it to its origin acme/shop, and goes there.
func cmdRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Chdir(ts.Getenv("WORK") + "/repo"))
	ts.Check(ts.Exec("sh", "-ec", `
		git init -q --template= --bare "$WORK/remotes/acme/shop.git"
		git init -q --template= && mkdir .git/hooks .git/info && git add -A && git commit -q -m Start
		git remote add origin git@`+mockgithub.Host+`:acme/shop.git && git push -q -u origin main`))
}

// cmdPut adds a line to a file of the mock, with variables expanded: put issues '{...}'.
func cmdPut(ts *testscript.TestScript, _ bool, args []string) {
	file, err := os.OpenFile(ts.Getenv("WORK")+"/github/"+args[0], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	ts.Check(err)
	_, err = fmt.Fprintln(file, os.Expand(strings.Join(args[1:], " "), ts.Getenv))
	ts.Check(errors.Join(err, file.Close()))
}

// cmdCapture sets a variable to what a program prints: capture TIP git rev-parse HEAD.
func cmdCapture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec(args[1], args[2:]...))
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// cmdAwait waits until a file matches a pattern.
func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[1])
	if !scripttest.Eventually(func() bool {
		data, err := os.ReadFile(ts.MkAbs(args[0]))
		return err == nil && pattern.Match(data)
	}) {
		ts.Fatalf("gave up waiting")
	}
}
