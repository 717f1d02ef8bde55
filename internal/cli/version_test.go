package cli

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionNamesTheCommit(t *testing.T) {
	const unfilled = "$Format"
	stamped := []debug.BuildSetting{{Key: "vcs.revision", Value: "aaaaaaaaaa"}, {Key: "vcs.modified", Value: "true"}}
	for got, want := range map[string]string{
		describeBuild("", unfilled, stamped):       "aaaaaaa, modified",
		describeBuild("bbbbbbbbbb", unfilled, nil): "bbbbbbb",
		describeBuild("", "cccccccccc", nil):       "ccccccc",
		describeBuild("", unfilled, nil):           "unknown",
	} {
		if got != version+" (commit "+want+")" {
			t.Errorf("got %s, want the commit %s", got, want)
		}
	}
}

func TestVersionIsThatOfTheRelease(t *testing.T) {
	for name, line := range map[string]string{".goreleaser.yaml": "version_template: ", "CHANGELOG.md": "## "} {
		text, err := os.ReadFile(filepath.Join("..", "..", name))
		if err != nil || !strings.Contains(string(text), line+version) {
			t.Errorf("%s lacks %q: %v", name, line+version, err)
		}
	}
}
