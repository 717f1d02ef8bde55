//go:build unix

package awake

import (
	"context"
	"runtime"

	"ralph/internal/proc"
)

// inhibit runs the system's inhibitor around a sleep that only the supervisor
// ends.
func inhibit(ctx context.Context) {
	args := []string{"systemd-inhibit", "--what=idle:sleep", "--who=Ralph", "--why=Working through a plan"}
	if runtime.GOOS == "darwin" {
		args = []string{"caffeinate", "-i"}
	}
	_, _ = proc.Run(ctx, proc.Cmd{Args: append(args, "sleep", "2147483647")})
}
