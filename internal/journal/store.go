package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"ralph/internal/file/atomicfile"
)

// Store writes a value to a file beside the journal, whole or not at all. Such
// files hold what is too large for an event.
func (d Dir) Store(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode %s: %w", name, err)
	}
	return atomicfile.Write(d.Path(name), data, 0o600)
}

// Load reads what Store wrote.
func (d Dir) Load(name string, value any) (found bool, err error) {
	data, err := os.ReadFile(d.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return false, fmt.Errorf("read %s: %w", d.Path(name), err)
	}
	return true, nil
}

// Discard removes what Store wrote, if it is there.
func (d Dir) Discard(name string) error {
	if err := os.Remove(d.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
