package doctor

import (
	"runtime"
	"testing"
)

func TestProgram(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("checks run in another shell there")
	}
	for command, want := range map[string]string{
		"npm test":                     "npm",
		"CI=1 ./test.sh && a && b":     "./test.sh",
		"cd web && npm test":           "",
		"PATH=bin:$PATH lint":          "",
		"gotestsum || go test ./...":   "",
		`"$RUNNER" test`:               "",
		"~/bin/lint":                   "",
		"! grep -r TODO .":             "",
		"for f in *; do lint $f; done": "",
		"unclosed '":                   "",
	} {
		if got := program(command); got != want {
			t.Errorf("program(%q) = %q, want %q", command, got, want)
		}
	}
}
