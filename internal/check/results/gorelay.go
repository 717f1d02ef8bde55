package results

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"ralph/internal/proc"
)

// relayFlag is how the script named go calls Ralph.
const relayFlag = "--relay-go-test"

// init takes over a process that was started in place of `go test`, and then
// does not return. It is here and not in main so that every program that runs
// checks can play the part.
func init() {
	if len(os.Args) < 2 || os.Args[1] != relayFlag {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code, err := relayGoTest(ctx, os.Getenv(scratchVariable), os.Args[2:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "ralph:", err)
		code = 1
	}
	os.Exit(code)
}

// relayGoTest runs `go test` with -json, records the results, and prints what
// it would have printed without. A flag in GOFLAGS would be simpler, but would
// change the output, and reach `go vet` and the tests that run go themselves.
func relayGoTest(ctx context.Context, scratch string, args []string) (int, error) {
	cmd := proc.Cmd{
		Args: append([]string{"go"}, args...), Env: append(os.Environ(), nestedVariable+"=1"),
		Stdout: os.Stdout, Stderr: os.Stderr,
	}
	line, ok := parseGoTest(args, os.Getenv("GOFLAGS"))
	if !ok {
		return proc.RunDirect(ctx, cmd)
	}
	records, err := os.CreateTemp(filepath.Join(scratch, "out"), Go+"-*"+linesExtension)
	if err != nil {
		return proc.RunDirect(ctx, cmd) // the tests matter more than their results
	}
	defer records.Close()

	var r request
	text, err := os.ReadFile(filepath.Join(scratch, "out", requestFile))
	if err == nil && json.Unmarshal(text, &r) == nil {
		line.narrow(ctx, r.Only)
	}
	events := newGoEvents(line, os.Stdout, os.Stderr, records)
	cmd.Args, cmd.Stdout = line.args(), events
	code, err := proc.RunDirect(ctx, cmd)
	events.finish()
	return code, err
}

// A goTestLine is a `go test` command line, taken apart.
type goTestLine struct {
	head     []string // up to and including "test", and -C, which has to come first
	flags    []string
	packages []string
	tail     []string // what is meant for the test binary
	// given holds the flags that are set, here or in GOFLAGS.
	given map[string]bool
}

var (
	goSwitches = strings.Fields("a n x v c h help json race msan asan cover short failfast fullpath benchmem trimpath " +
		"work modcacherw linkshared buildvcs artifacts")
	// goOtherWork are the flags with which `go test` does something else than to run tests.
	goOtherWork = strings.Fields("n c h help list bench fuzz")
)

// parseGoTest reports false for a command that is better left alone.
func parseGoTest(args []string, goflags string) (goTestLine, bool) {
	at := slices.Index(args, "test") + 1
	if at == 0 || at > 3 {
		return goTestLine{}, false
	}
	if at < len(args) && strings.HasPrefix(args[at], "-C=") {
		at++
	} else if at+1 < len(args) && args[at] == "-C" {
		at += 2
	}
	line := goTestLine{head: args[:at], given: map[string]bool{}}
	for flag := range strings.FieldsSeq(goflags) {
		line.note(flag)
	}
	for rest := args[at:]; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0]; {
		case arg == "-args" || arg == "--args" || arg == "--":
			line.tail = rest
			return line, line.runsTests()
		case !strings.HasPrefix(arg, "-"):
			line.packages = append(line.packages, arg)
		case line.note(arg) && len(rest) > 1 && !strings.HasPrefix(rest[1], "-"):
			line.flags, rest = append(line.flags, arg, rest[1]), rest[1:]
		default:
			line.flags = append(line.flags, arg)
		}
	}
	return line, line.runsTests()
}

// note records a flag, and reports whether its value is the next argument.
func (l goTestLine) note(flag string) bool {
	name, value, joined := strings.Cut(strings.TrimPrefix(strings.TrimLeft(flag, "-"), "test."), "=")
	l.given[name] = value != "false"
	return !joined && !slices.Contains(goSwitches, name)
}

func (l goTestLine) runsTests() bool {
	return !slices.ContainsFunc(goOtherWork, func(name string) bool { return l.given[name] })
}

// narrow leaves out the tests and packages that are not asked for.
func (l *goTestLine) narrow(ctx context.Context, only []Test) {
	if len(only) == 0 || l.given["run"] {
		return
	}
	var names []string
	for _, t := range only {
		top, _, _ := strings.Cut(t.Name, "/")
		names = append(names, regexp.QuoteMeta(top))
	}
	slices.Sort(names)
	l.flags = append([]string{"-run=^(" + strings.Join(slices.Compact(names), "|") + ")$"}, l.flags...)
	if len(l.packages) == 0 || len(l.head) > 1 {
		return
	}
	var listed bytes.Buffer
	list := proc.Cmd{Args: append([]string{"go", "list", "-e", "-find"}, l.packages...), Stdout: &listed}
	if code, err := proc.RunDirect(ctx, list); err != nil || code != 0 {
		return
	}
	wanted := slices.DeleteFunc(strings.Fields(listed.String()), func(name string) bool {
		return name == "command-line-arguments" || !slices.ContainsFunc(only, func(t Test) bool { return t.Suite == name })
	})
	if len(wanted) > 0 {
		l.packages = wanted
	}
}

// args returns the command to run. Packages come before the flags, since go
// takes none after a flag that it does not know. A cached pass is no result:
// the cache does not see what a test's child processes read.
func (l goTestLine) args() []string {
	ours := []string{"-json"}
	if !l.given["count"] {
		ours = append(ours, "-count=1")
	}
	return slices.Concat([]string{"go"}, l.head, ours, l.packages, l.flags, l.tail)
}
