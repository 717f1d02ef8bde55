package proof

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/check"
	"ralph/internal/check/results"
	"ralph/internal/file/atomicfile"
)

// What a Store keeps.
const (
	maxBaselines = 64
	maxFlaky     = 1000 // tests of one check
)

// A Store is a folder that remembers each check's results by tree, and which of
// its tests are flaky. It is a cache: what cannot be written or read costs one
// more run of a check, and is no error.
type Store string

const (
	baselineExtension = ".baseline"
	flakyExtension    = ".flaky"
	// plainExtension marks a check that last passed without results by test.
	plainExtension = ".plain"
)

func (s Store) path(c check.Check, suffix string) string {
	id := sha256.Sum256([]byte(c.Command() + "\n" + c.Report))
	return filepath.Join(string(s), fmt.Sprintf("%x%s", id[:8], suffix))
}

func load(path string, into any) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return gob.NewDecoder(f).Decode(into) == nil
}

func save(path string, value any) {
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(value) == nil {
		_ = atomicfile.WriteUnsynced(path, data.Bytes(), 0o600)
	}
}

// baseline returns a check's outcome on the code with that key, or nil.
func (s Store) baseline(c check.Check, key string) *check.Outcome {
	o := &check.Outcome{Tests: &results.Set{}}
	if !load(s.path(c, "-"+key+baselineExtension), o) {
		return nil
	}
	return o
}

func (s Store) keepBaseline(c check.Check, key string, o check.Outcome) {
	o.Output = ""
	save(s.path(c, "-"+key+baselineExtension), o)
	if !o.Passed || !o.Tests.Empty() {
		_ = os.Remove(s.path(c, plainExtension))
	} else if !s.wasPlain(c) {
		save(s.path(c, plainExtension), true)
	}
	s.prune()
}

// wasPlain reports whether a check last passed, without results by test.
func (s Store) wasPlain(c check.Check) bool {
	_, err := os.Stat(s.path(c, plainExtension))
	return err == nil
}

// prune removes the oldest baselines, once there are twice as many as are kept.
func (s Store) prune() {
	entries, _ := os.ReadDir(string(s))
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) != baselineExtension })
	if len(entries) <= 2*maxBaselines {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(maxBaselines, len(files)):] {
		_ = os.Remove(filepath.Join(string(s), old.Name()))
	}
}

func (s Store) flaky(c check.Check) []results.Test {
	var tests []results.Test
	load(s.path(c, flakyExtension), &tests)
	return tests
}

func (s Store) keepFlaky(c check.Check, tests []results.Test) {
	if len(tests) == 0 {
		return
	}
	others := slices.DeleteFunc(s.flaky(c), func(t results.Test) bool { return slices.Contains(tests, t) })
	all := slices.Concat(tests, others)
	save(s.path(c, flakyExtension), all[:min(len(all), maxFlaky)])
}
