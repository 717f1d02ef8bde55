package check

import (
	"encoding/json"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

var (
	// neverEnds matches scripts that wait for changes or for a person, even under CI=true.
	neverEnds = lazy.Compile(`(^|\s)(--watch(All)?(=true)?|--ui|nodemon|vitest (watch|dev)|cypress open|` +
		`(tsc|mocha|ava)\b[^&|;]* -w)(\s|$)`)
	// doesNothing matches npm's placeholder and its hand-written kin.
	doesNothing = lazy.Compile(`^\s*(echo\s+("[^"]*"|'[^']*'|[^&|;]*)\s*(&&|;)?\s*)?(exit \d+|true)?\s*$`)
	// ngTest matches Angular's runner, which watches unless told not to, and what follows it.
	ngTest  = lazy.Compile(`\bng (?:test|t)\b([^&|;]*)(.*)`)
	noWatch = lazy.Compile(`--no-watch|--watch[= ]false`)
	// fansOut matches scripts that run a script of every package in a workspace.
	fansOut = lazy.Compile(`(^|\s)(--workspaces|-ws|--recursive|--filter|turbo|nx|lerna|moon|rush|` +
		`pnpm\b[^&|;]* -r|workspaces (foreach|run))([\s=]|$)`)
)

// scriptKinds lists the usual names of each kind of check, the best first.
var scriptKinds = [][]string{
	{"typecheck", "type-check", "check-types", "check:types"},
	{"lint"},
	{"test", "test:ci", "test:run", "test:unit"},
}

type manifest struct {
	Scripts         map[string]string
	DevDependencies map[string]string
	PackageManager  string
}

func (f *folder) manifest() manifest {
	var m manifest
	// A missing or broken file has no scripts; a value of another type is passed over.
	_ = json.Unmarshal([]byte(f.read("package.json")), &m)
	return m
}

// script returns the first of the names whose script does something and can be made to end, or "".
func (m manifest) script(names []string) string {
	for _, name := range names {
		script := m.Scripts[name]
		ng := ngTest().FindStringSubmatch(script)
		outOfReach := ng != nil && !noWatch().MatchString(ng[1]) && ng[2] != "" // options go to the last command
		watches := neverEnds().MatchString(script) && !noWatch().MatchString(script)
		if !doesNothing().MatchString(script) && !outOfReach && !watches {
			return name
		}
	}
	return ""
}

// options returns what a script must be given so that it ends by itself and opens no window.
func (m manifest) options(name string) string {
	ng := ngTest().FindStringSubmatch(m.Scripts[name])
	if ng == nil || noWatch().MatchString(ng[1]) {
		return ""
	}
	if m.DevDependencies["karma-chrome-launcher"] != "" && !strings.Contains(ng[1], "--browsers") {
		return " --watch=false --browsers=ChromeHeadless"
	}
	return " --watch=false"
}

func (f *folder) node() []string {
	if !f.has("package.json") {
		return nil
	}
	m, manager := f.manifest(), f.packageManager()
	var commands []string
	for _, names := range scriptKinds {
		name := m.script(names)
		runsIt := func(up *folder) bool {
			theirs := up.manifest()
			script := theirs.Scripts[theirs.script(names)]
			return fansOut().MatchString(script) || mentions(script, up.pathTo(f))
		}
		if name == "" || f.above(runsIt) != nil {
			continue
		}
		command := manager + " run " + name
		if name == "test" && manager != "bun" { // `bun test` is bun's own runner, not the script
			command = manager + " test"
		}
		options := m.options(name)
		if options != "" && manager == "npm" {
			command += " --"
		}
		commands = append(commands, command+options)
	}
	return commands
}

// packageManager goes by the nearest folder that names one, as a workspace's root does for its members.
func (f *folder) packageManager() string {
	switch name, _, _ := strings.Cut(f.manifest().PackageManager, "@"); {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name):
		return name
	case f.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
		return "pnpm"
	case f.has("yarn.lock"):
		return "yarn"
	case f.has("bun.lock", "bun.lockb"):
		return "bun"
	case f.has("package-lock.json") || f.parent == nil:
		return "npm"
	}
	return f.parent.packageManager()
}
