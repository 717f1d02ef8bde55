package notify

import (
	"context"
	"fmt"
	"os"
	"strings"

	"ralph/internal/file/excerpt"
	"ralph/internal/proc"
)

// maxVariable is well within every system's limit on one variable.
const maxVariable = 8 << 10

type command struct{ script, dir string }

// run passes m in the environment: it holds an agent's words, which must never
// become part of a command line.
func (c command) run(ctx context.Context, m Message) error {
	env := append(os.Environ(),
		variable("RALPH_EVENT", m.Event),
		variable("RALPH_MESSAGE", m.Text),
		variable("RALPH_TASK_ID", m.Task),
		variable("RALPH_PLAN", m.Plan))
	code, err := proc.Run(ctx, proc.Cmd{Args: proc.Shell(c.script), Dir: c.dir, Env: env})
	if err == nil && code != 0 {
		// Its output could hold an address or a token, as the script could.
		return fmt.Errorf("it exited %d; run it by hand to see why", code)
	}
	return err
}

func variable(name, value string) string {
	return name + "=" + excerpt.Start(strings.ReplaceAll(value, "\x00", ""), maxVariable)
}
