package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"
)

// version is also in .goreleaser.yaml and CHANGELOG.md; a test keeps them in step.
const version = "0.1.0"

// commit is set by the linker in a release. In a source archive, git fills in archived.
var commit, archived = "", "$Format:%H$"

// fullVersion names the version, and the commit that it was built from.
func fullVersion() string {
	var settings []debug.BuildSetting
	if info, ok := debug.ReadBuildInfo(); ok {
		settings = info.Settings
	}
	return describeBuild(commit, archived, settings)
}

func describeBuild(linked, archived string, settings []debug.BuildSetting) string {
	stamps := map[string]string{}
	for _, s := range settings {
		stamps[s.Key] = s.Value
	}
	if strings.HasPrefix(archived, "$") {
		archived = ""
	}
	from := cmp.Or(linked, archived, stamps["vcs.revision"], "unknown")
	if stamps["vcs.modified"] == "true" {
		return fmt.Sprintf("%s (commit %.7s, modified)", version, from)
	}
	return fmt.Sprintf("%s (commit %.7s)", version, from)
}
