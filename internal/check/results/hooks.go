package results

import (
	"bufio"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// hooks stand between a command and its runners: scripts named go and node on
// PATH, and a module that Node loads first.
//
//go:embed hooks
var hooks embed.FS

const (
	// scratchVariable tells the hooks where [Options.Scratch] is.
	scratchVariable = "RALPH_RESULTS"
	// selfVariable names Ralph's executable.
	selfVariable = "RALPH_RESULTS_SELF"
	// nestedVariable is set by a hook for all that its runner starts, as pytest
	// sets pytestVariable. A runner that a test starts is that test's business:
	// it may well be meant to fail.
	nestedVariable = "RALPH_RESULTS_NESTED"
	pytestVariable = "PYTEST_CURRENT_TEST"

	// A hook writes one file of records for each run, named RUNNER-*.jsonl.
	linesExtension = ".jsonl"
	requestFile    = "request.json"
)

// A request is what the hooks are told.
type request struct {
	Dir  string `json:"dir"`
	Only []Test `json:"only"`
}

// A record is one result, as a hook writes it.
type record struct {
	Suite  string `json:"suite"`
	Name   string `json:"name"`
	Status string `json:"status"`
}

var statuses = map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}

func (c *Collector) installHooks() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	path := c.getenv("PATH")
	programs := slices.DeleteFunc([]string{"go", "node"}, func(name string) bool { return !onPath(path, name) })
	if len(programs) == 0 {
		return nil
	}
	text, err := json.Marshal(request{c.Dir, c.Only})
	if err != nil {
		return err
	}
	errs := []error{os.WriteFile(filepath.Join(c.out(), requestFile), text, 0o600)}
	for _, name := range programs {
		// Each has a folder of its own, since it takes that folder off PATH.
		dir := filepath.Join(c.Scratch, name)
		errs = append(errs, install(filepath.Join(dir, name), "hooks/relay.sh"))
		if !strings.ContainsRune(dir, os.PathListSeparator) {
			path = dir + string(os.PathListSeparator) + path
		}
	}
	c.Env = append(c.Env, "PATH="+path, scratchVariable+"="+c.Scratch, selfVariable+"="+self)
	if slices.Contains(programs, "node") {
		preload := filepath.Join(c.Scratch, "preload.cjs")
		errs = append(errs, install(preload, "hooks/preload.cjs"))
		errs = append(errs, install(filepath.Join(c.Scratch, "reporter.cjs"), "hooks/reporter.cjs"))
		c.extend("NODE_OPTIONS", `--require "`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(preload)+`"`)
	}
	return errors.Join(errs...)
}

// install writes a hook afresh, whatever an earlier check made of it.
func install(path, hook string) error {
	text, err := hooks.ReadFile(hook)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.RemoveAll(path), os.WriteFile(path, text, 0o700))
}

func onPath(path, program string) bool {
	return slices.ContainsFunc(filepath.SplitList(path), func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, program))
		if err != nil {
			info, err = os.Stat(filepath.Join(dir, program+".exe"))
		}
		return err == nil && !info.IsDir()
	})
}

func (s *Set) readLines(r io.Reader) error {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		var rec record
		if err := json.Unmarshal(lines.Bytes(), &rec); err != nil {
			return err
		}
		status, known := statuses[rec.Status]
		if !known {
			return errors.New("unknown status " + strconv.Quote(rec.Status))
		}
		if err := s.Add(Test{rec.Suite, rec.Name}, status); err != nil {
			return err
		}
	}
	return lines.Err()
}
