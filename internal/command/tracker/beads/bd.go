// Package beads reads a Beads database for a plan, and closes there the issues
// whose tasks land. It goes through bd, and never touches .beads itself.
package beads

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/git"
	"ralph/internal/proc"
)

// Tracker is what an imported plan calls Beads.
const Tracker = "beads"

// Bounds on one call of bd.
const (
	patience  = time.Minute
	maxExport = 256 << 20
)

// Client runs bd in a repository.
type Client struct{ Root string }

// issue is a line of bd's export.
type issue struct {
	ID, Title, Status          string
	Description, Design, Notes string
	Criteria                   string `json:"acceptance_criteria"`
	Priority                   float64
	Labels                     []string
	Dependencies               []struct {
		On   string `json:"depends_on_id"`
		Type string
	}
}

func (i issue) closed() bool { return i.Status == "closed" || i.Status == "tombstone" }

// export returns every issue, from the database: the file in .beads may be behind.
func (c Client) export(ctx context.Context) ([]issue, error) {
	out := excerpt.Head{Limit: maxExport}
	if err := c.run(ctx, &out, "export"); err != nil {
		return nil, err
	}
	if out.Cut() {
		return nil, errors.New("bd export: more than 256 MB; compact or delete old issues")
	}
	return parse(out.Bytes())
}

func parse(export []byte) ([]issue, error) {
	var issues []issue
	number := 0
	for line := range bytes.Lines(export) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var i issue
		if err := json.Unmarshal(line, &i); err != nil {
			return nil, fmt.Errorf("read line %d of 'bd export': %w", number, err)
		}
		if i.ID != "" && i.Status != "" { // newer versions export their memories too
			issues = append(issues, i)
		}
	}
	return issues, nil
}

func (c Client) run(ctx context.Context, stdout io.Writer, args ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("bd %s: no answer within %s", args[0], patience))
	defer cancel()
	stderr := excerpt.Tail{Limit: 4 << 10}
	code, err := proc.RunDirect(ctx, proc.Cmd{
		Args: append([]string{"bd"}, args...), Dir: c.Root, Stdout: stdout, Stderr: &stderr,
		Env: append(git.Environ(), "BEADS_NO_DAEMON=1"), // else bd leaves a daemon behind
	})
	switch {
	case errors.Is(err, proc.ErrNotFound):
		return errors.New("bd is not installed; get it from https://github.com/steveyegge/beads")
	case err != nil:
		return err
	case code != 0:
		return fmt.Errorf("bd %s: exit code %d: %s", args[0], code, strings.TrimSpace(stderr.String()))
	default:
		return nil
	}
}
