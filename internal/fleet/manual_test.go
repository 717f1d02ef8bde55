package fleet

import (
	"os/exec"
	"testing"

	"ralph/internal/test/manual"
)

// With --help, a command reads its flags and does nothing.
func TestManualCommandsParse(t *testing.T) {
	for _, example := range manual.Commands(t, "ralph-fleet") {
		out, err := exec.Command("ralph-fleet", append(example.Args, "--help")...).CombinedOutput()
		if err != nil {
			t.Errorf("%s: ralph-fleet %q: %v\n%s", example.Place, example.Args, err, out)
		}
	}
}
