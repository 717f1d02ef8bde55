package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ralph/internal/proc"
)

func TestMain(m *testing.M) {
	// Scripts spend half their time waiting. A -parallel that is given still counts.
	testing.Init()
	_ = flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0))) // the flag is there after Init
	testscript.Main(m, map[string]func(){"ralph": func() { os.Exit(Main()) }, "serve-files": serveFiles})
}

// TestScripts runs the scripts under testdata/script, whose README says what
// they start with.
func TestScripts(t *testing.T) {
	top, _ := filepath.Glob("testdata/script/*.txtar")
	nested, _ := filepath.Glob("testdata/script/*/*.txtar")
	params := scriptParams(t)
	params.Files = slices.Concat(top, nested)
	testscript.Run(t, params)
}

// tools are the only programs of the machine that a script can start, so that
// no test picks up a real agent.
const tools = `git sh bash env cat cp mv rm mkdir rmdir ln ls touch chmod echo printf test true false sleep
	sed grep awk head tail tr wc sort uniq cut tee seq yes date dirname basename cmp diff find xargs
	kill setsid mkfifo stat uname id expr dd readlink mktemp gettext envsubst unshare mount`

func scriptParams(t *testing.T) testscript.Params {
	if runtime.GOOS == "windows" {
		t.Skip("the scripted agents need a POSIX shell")
	}
	if signal.Ignored(syscall.SIGHUP) { // under nohup, which ralph would inherit
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	bin := t.TempDir()
	for name := range strings.FieldsSeq(tools + " ralph serve-files") {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return testscript.Params{
		Setup:               func(env *testscript.Env) error { return setUpScript(env, bin) },
		Cmds:                scriptCommands,
		Condition:           scriptCondition,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
	}
}

// scriptCondition adds [browser], which holds if tests may start a real one,
// [long], [sandbox], [newgit], and [mounts], which holds if a script can make a file system.
func scriptCondition(name string) (bool, error) {
	switch name {
	case "browser":
		return os.Getenv("RALPH_TEST_BROWSER") != "", nil
	case "long":
		return runsLong(), nil
	case "sandbox":
		return proc.SandboxAvailable() == nil, nil
	case "newgit":
		return exec.Command("sh", "-c", "git hook -h 2>&1 | grep -q 'hook list'").Run() == nil, nil
	case "mounts":
		return exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "none", os.TempDir()).Run() == nil, nil
	default:
		return false, fmt.Errorf("unknown condition %q", name)
	}
}

// runsLong reports whether to run the tests that would take the suite past three minutes.
func runsLong() bool { return os.Getenv("RALPH_TEST_LONG") != "" }

// scriptedAgent notes its call and its prompt, then runs the script's agent.sh.
const scriptedAgent = `#!/bin/sh
name=$(printf '%s' "$RALPH_TASK_ID.$RALPH_STEP${RALPH_ROLE:+.$RALPH_ROLE}.$RALPH_ATTEMPT" | tr -c 'A-Za-z0-9._-' _)
PROMPT=$WORK/prompts/$name
cat >"$PROMPT"
if [ "$RALPH_STEP" = review ] && [ -z "$REVIEWS" ]; then
	echo '{"type":"result","subtype":"success","result":"Result: APPROVED"}' # for format = "claude"
	echo 'Result: APPROVED'
	exit
fi
echo "$RALPH_TASK_ID $RALPH_STEP${RALPH_ROLE:+ $RALPH_ROLE} $RALPH_ATTEMPT" >>"$WORK/calls"
claim() { echo '<promise>DONE</promise>'; }
approve() { echo 'Result: APPROVED'; }
reject() { echo "$*"; echo 'Result: NEEDS_CHANGES'; }
await() { while [ ! -e "$1" ]; do sleep 0.02; done; }
if [ -f "$WORK/agent.sh" ]; then
	. "$WORK/agent.sh"
elif [ "$RALPH_STEP" = review ]; then
	approve
else
	echo "$RALPH_TASK_ID" >"${name%%.*}.txt"
	claim
fi
`

// streamEvents prints events as Claude Code does, for a scripted agent with
// format = "claude".
const streamEvents = `#!/bin/sh
window() { echo '{"type":"rate_limit_event","rate_limit_info":{"status":"'$1'","resetsAt":'$(($(date +%s) + $3))',"rateLimitType":"five_hour","utilization":'$2'}}'; }
failure() {
	echo '{"type":"assistant","error":"'$1'","message":{"model":"<synthetic>","content":[{"type":"text","text":"'"$3"'"}]}}'
	echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":'$2',"result":"'"$3"'"}'
}
case $1 in
result) echo '{"type":"result","subtype":"success","total_cost_usd":0.5,"usage":{"input_tokens":900,"output_tokens":100},"result":"'"$2"'"}' ;;
tool) echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"'"$2"'"}}]}}' ;;
output) echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"'"$2"'"}]}}' ;;
window) window allowed_warning "$2" "$3" ;;
limit) window rejected 1 "$2"; failure rate_limit 429 "You've hit your 5-hour limit" ;;
outage) failure server_error 529 'API Error: 529 Overloaded' ;;
logout) failure authentication_failed 401 'Not logged in · Please run /login' ;;
esac
`

const gitConfig = `[user]
	name = Test
	email = test@example.com
[init]
	defaultBranch = main
[advice]
	detachedHead = false
`

func setUpScript(env *testscript.Env, bin string) error {
	work := env.WorkDir
	home := filepath.Join(work, "home")
	env.Setenv("HOME", home)
	env.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	env.Setenv("XDG_CACHE_HOME", filepath.Join(home, ".cache"))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("PATH", filepath.Join(work, "bin")+string(os.PathListSeparator)+bin)
	if speaksOfReviews(work) {
		env.Setenv("REVIEWS", "1")
	}
	for _, dir := range []string{"bin", "prompts", "repo", "home/.config/ralph"} {
		if err := os.MkdirAll(filepath.Join(work, dir), 0o755); err != nil {
			return err
		}
	}
	for name, content := range map[string]string{
		"bin/scripted":                   scriptedAgent,
		"bin/stream":                     streamEvents,
		"calls":                          "",
		"home/.gitconfig":                gitConfig,
		"home/.config/ralph/config.toml": "agent = \"scripted\"\n[agents.scripted]\ncommand = [\"scripted\"]\n",
	} {
		if err := writeUnlessThere(filepath.Join(work, name), content); err != nil {
			return err
		}
	}
	if err := moveApart(env, "repo", "home"); err != nil {
		return err
	}
	programs, _ := filepath.Glob(filepath.Join(work, "bin", "*"))
	for _, program := range programs {
		if err := os.Chmod(program, 0o755); err != nil {
			return fmt.Errorf("make the script's programs executable: %w", err)
		}
	}
	return nil
}

// speaksOfReviews reports whether the script that runs in work has anything to say about reviews.
func speaksOfReviews(work string) bool {
	files, _ := filepath.Glob("testdata/script/*/" + strings.TrimPrefix(filepath.Base(work), "script-") + ".txtar")
	return slices.ContainsFunc(append(files, filepath.Join(work, "agent.sh")), func(name string) bool {
		text, _ := os.ReadFile(name)
		return regexp.MustCompile(`(?i)review|approve|\breject\b`).Match(text)
	})
}

func writeUnlessThere(path, content string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// moveApart moves folders out of $WORK, leaves links to them, and makes $WORK the temporary
// folder. A step in the sandbox can then leave its traces there, and nowhere else.
func moveApart(env *testscript.Env, folders ...string) error {
	apart := env.WorkDir + ".apart"
	env.Defer(func() { _ = os.RemoveAll(apart) })
	env.Setenv("TMPDIR", env.WorkDir)
	env.Setenv("APART", apart)
	env.Setenv("GIT_CEILING_DIRECTORIES", env.WorkDir+string(os.PathListSeparator)+apart)
	errs := []error{os.Mkdir(apart, 0o755)}
	for _, name := range folders {
		from, to := filepath.Join(env.WorkDir, name), filepath.Join(apart, name)
		errs = append(errs, os.Rename(from, to), os.Symlink(to, from))
	}
	return errors.Join(errs...)
}
