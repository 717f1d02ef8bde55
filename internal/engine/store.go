package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"ralph/internal/file/atomicfile"
	"ralph/internal/journal"
)

// The files beside the journal that hold what is too large for an event.
const (
	keptFile    = "kept.json"
	landingFile = "landing.json"
)

// store writes a value to a file beside the journal, whole or not at all.
func store(dir journal.Dir, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode %s: %w", name, err)
	}
	return atomicfile.Write(dir.Path(name), data, 0o600)
}

// load reads what store wrote.
func load(dir journal.Dir, name string, value any) (found bool, err error) {
	data, err := os.ReadFile(dir.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return false, fmt.Errorf("read %s: %w", dir.Path(name), err)
	}
	return true, nil
}
