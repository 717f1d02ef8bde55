package environment

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A nodePackage is a package.json.
type nodePackage struct {
	Name, PackageManager string
	Scripts              map[string]string
	Dependencies         map[string]string
	DevDependencies      map[string]string
	OptionalDependencies map[string]string
	Workspaces           any
}

// readPackage returns what can be read of the package.json in dir.
func readPackage(root, dir string) (p nodePackage) {
	_ = json.Unmarshal([]byte(readText(root, dir, "package.json")), &p) // a mistake is npm's to report
	return p
}

func (p nodePackage) needs() []string {
	var names []string
	for _, section := range []map[string]string{p.Dependencies, p.DevDependencies, p.OptionalDependencies} {
		names = slices.AppendSeq(names, maps.Keys(section))
	}
	slices.Sort(names)
	return names
}

var decisiveFields = strings.Fields("workspaces overrides resolutions pnpm packageManager bin catalog catalogs")

func decisivePackage(text string) string {
	var fields map[string]any
	if json.Unmarshal([]byte(text), &fields) != nil {
		return text
	}
	maps.DeleteFunc(fields, func(key string, _ any) bool {
		return !slices.Contains(decisiveFields, key) && !strings.Contains(strings.ToLower(key), "dependencies")
	})
	sorted, _ := json.Marshal(fields) // what was decoded can be encoded
	return string(sorted)
}

// nodeInstall returns the command that installs just what a project's files say,
// and changes none of them; or "" if there is nothing to install.
func nodeInstall(p *project) string {
	top := readPackage(p.root, p.dir)
	if p.lock == "" && len(top.needs()) == 0 && top.Workspaces == nil || !exists(p.path("package.json")) {
		return ""
	}
	frozen := p.lock != "" && !p.lockIgnored
	switch name := p.manager.name; {
	case name == "npm" && frozen:
		return "npm ci --no-audit --no-fund"
	case name == "npm":
		return "npm install --no-save --no-audit --no-fund"
	case name == "pnpm" && frozen:
		return "pnpm install --frozen-lockfile --config.package-import-method=clone-or-copy"
	case name == "pnpm":
		return "pnpm install --no-frozen-lockfile --config.package-import-method=clone-or-copy"
	case name == "bun" && frozen:
		return "bun install --frozen-lockfile --backend=copyfile"
	case name == "bun":
		return "bun install --no-save --backend=copyfile"
	case !frozen:
		return "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install"
	case strings.Contains(readText(p.path(p.lock)), "\n__metadata:"):
		return "yarn install --immutable"
	}
	return "yarn install --frozen-lockfile"
}

// installMarks are the files that package managers write to node_modules after
// each install, at the top of a project only.
var installMarks = strings.Fields(".package-lock.json .modules.yaml .yarn-integrity .yarn-state.yml")

// ownsModules reports whether the node_modules in dir was installed there, and
// not for a workspace around it.
func (e *Environment) ownsModules(dir string) bool {
	modules := filepath.Join(e.root, dir, "node_modules")
	return slices.ContainsFunc(installMarks, func(mark string) bool { return exists(modules, mark) })
}

// installTakes is how long after installing a package manager may write its lock file.
const installTakes = 5 * time.Second

// modulesBehind reports whether a project's node_modules lacks what its files call for.
func modulesBehind(p *project) bool {
	modules := p.path("node_modules")
	installed := modified(modules)
	for _, mark := range installMarks {
		if t := modified(modules, mark); t.After(installed) {
			installed = t
		}
	}
	if p.manager.name == "npm" && p.lock != "" && exists(modules, ".package-lock.json") {
		has := npmVersions(readText(modules, ".package-lock.json"))
		for name, version := range npmVersions(readText(p.path(p.lock))) {
			if strings.Contains(name, "node_modules/") && has[name] != version {
				return true
			}
		}
		return false
	}
	if p.lock != "" && p.manager.name != "npm" {
		return modified(p.path(p.lock)).After(installed.Add(installTakes))
	}
	top := readPackage(p.root, p.dir)
	top.OptionalDependencies = nil
	return slices.ContainsFunc(top.needs(), func(name string) bool { return !exists(modules, name) })
}

// npmVersions returns the version at each path in a lock file of npm's, without
// the packages that only some machines get.
func npmVersions(text string) map[string]string {
	var lock struct {
		Packages map[string]struct {
			Version               string
			Optional, DevOptional bool
			Peer                  bool
		}
	}
	_ = json.Unmarshal([]byte(text), &lock) // a mistake is npm's to report
	versions := map[string]string{}
	for name, p := range lock.Packages {
		if !p.Optional && !p.DevOptional && !p.Peer {
			versions[name] = p.Version
		}
	}
	return versions
}

// modified returns the zero time for a file that is missing.
func modified(elem ...string) time.Time {
	info, err := os.Stat(filepath.Join(elem...))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// isPnP reports whether a file belongs to Yarn's map of packages. That reaches
// Yarn's cache by relative paths, so it is made anew and never brought.
func isPnP(name string) bool { return strings.HasPrefix(path.Base(name), ".pnp.") }
