//go:build unix

package crashtest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"ralph/internal/cli"
	"ralph/internal/proc/crashpoint"
)

// TestMain makes the test binary Ralph when it is started under that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "ralph" {
		last, _ := strconv.Atoi(os.Getenv("CRASH_AT"))
		crashpoint.Hook = strikeAt(last, faults[os.Getenv("CRASH_FAULT")], os.Getenv("WORK")+"/points")
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// queries are the git commands that change nothing, or only add an object.
var queries = strings.Fields(
	`cat-file check-ignore check-ref-format commit-tree config diff diff-files diff-index diff-tree for-each-ref
	hash-object log ls-files ls-tree merge-base merge-tree mktree rev-parse status var version write-tree`,
)

// faults are what can befall Ralph at a point.
var faults = map[string]func(){
	"": func() {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	},
	// As on a full disk, files can still be made, renamed and removed, but
	// neither Ralph nor what it starts can write a byte to one.
	"full": func() {
		signal.Ignore(syscall.SIGXFSZ)
		_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{})
	},
}

// strikeAt returns a hook that lists each point in a file, and calls fault at
// the one with the given number, counting from 1.
func strikeAt(last int, fault func(), list string) func(when, action, object string) {
	file, err := os.OpenFile(list, os.O_APPEND|os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		panic(err)
	}
	earlier, _ := io.ReadAll(file) // those of the manual loop's earlier calls
	var mu sync.Mutex
	passed := bytes.Count(earlier, []byte("\n"))
	return func(when, action, object string) {
		if action == "git" && slices.Contains(queries, object) {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(file, when, action, filepath.Base(object))
		if passed++; passed == last {
			fault()
		}
	}
}

// setting returns the number in an environment variable, or else usual.
func setting(name string, usual int) int {
	if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return n
	}
	return usual
}
