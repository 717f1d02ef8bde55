package guard

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// A manifest is the part of package.json that decides what a check does.
type manifest struct {
	Scripts                        map[string]string
	Jest, Mocha, Ava, ESLintConfig json.RawMessage
}

// parseManifest reads a broken file as an empty one, whose scripts are all gone.
func parseManifest(text string) manifest {
	var m manifest
	_ = json.Unmarshal([]byte(text), &m)
	return m
}

// packageManager traces a call of npm or the like, any of whose operands may name a script.
func (t *trace) packageManager(args, operands []string, from caller) {
	dir := path.Join(from.dir, valueOf(args, "--prefix", "-C", "--dir", "--cwd", "-w", "--workspace"))
	unchanged := t.unchanged("package.json", path.Join(dir, "package.json"))
	for _, name := range operands {
		t.packageScript(name, unchanged, from)
	}
}

// packageScript traces the scripts that match pattern, with their pre and post
// hooks, in the given files and in every changed package.json: a workspace may
// run any of them.
func (t *trace) packageScript(pattern string, unchanged []file, from caller) {
	if pattern == "t" {
		pattern = "test"
	}
	found := false
	for i, f := range slices.Concat(t.files, unchanged) {
		if path.Base(f.path) != "package.json" || f.created {
			continue
		}
		found = found || i < len(t.files)
		if !t.first(f, "scripts "+pattern) {
			continue
		}
		old, now := parseManifest(f.text(before)), parseManifest(f.text(after))
		for _, name := range slices.Sorted(maps.Keys(old.Scripts)) {
			if ok, _ := path.Match(pattern, name); !ok {
				continue
			}
			for _, name := range []string{"pre" + name, name, "post" + name} {
				if was, is := statements(old.Scripts[name]), statements(now.Scripts[name]); !slices.Equal(was, is) {
					t.report(f, "script "+name+" "+change(was, is))
				}
				t.follow(old.Scripts[name], from.into(f, path.Dir(f.path), old.Scripts[name]))
			}
		}
	}
	t.blind = t.blind || !found
}

// packageSettings returns the settings of test runners and linters in a
// package.json, one to a line, however the file is laid out.
func packageSettings(text string) []string {
	m := parseManifest(text)
	var lines []string
	for _, raw := range []json.RawMessage{m.Jest, m.Mocha, m.Ava, m.ESLintConfig} {
		var settings map[string]json.RawMessage
		_ = json.Unmarshal(raw, &settings) // absent, as a rule
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			lines = append(lines, key+": "+strings.Join(strings.Fields(string(settings[key])), ""))
		}
	}
	return lines
}
