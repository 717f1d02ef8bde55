package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/tailscale/hujson"

	"ralph/internal/file/textfile"
)

const maxSettings = 1 << 20

// A settingsError is a file of the user's that no run can start with.
type settingsError struct {
	path  string
	cause error
}

func (e *settingsError) Error() string { return fmt.Sprintf("read %s: %v", e.path, e.cause) }

// readSettings reads one of a CLI's JSON files. A missing one is empty.
func readSettings[T any](path string) (settings T, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return settings, nil
	case err != nil:
		return settings, &settingsError{path, err}
	case !info.Mode().IsRegular() || info.Size() > maxSettings:
		return settings, &settingsError{path, errors.New("it is not a file of at most 1 MB")}
	case info.Size() == 0:
		return settings, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = hujson.Standardize(textfile.Decode(data))
	}
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil {
		return settings, &settingsError{path, err}
	}
	return settings, nil
}

type mcpConfig struct {
	Servers map[string]json.RawMessage `json:"mcpServers"`
}

// writeServers copies the MCP servers that a file lists, and returns the copy's
// path. That is empty if it lists none, since a CLI would refuse such a file.
func (l *launch) writeServers(path string) (string, error) {
	config, err := readSettings[mcpConfig](path)
	if err != nil || len(config.Servers) == 0 {
		return "", err
	}
	l.servers = slices.Sorted(maps.Keys(config.Servers))
	return l.writeJSON("mcp.json", config)
}
