package environment

import (
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ralph/internal/lazy"
	"ralph/internal/proc"
)

func decisivePyproject(text string) string {
	var file struct {
		Project map[string]any
		Build   any `toml:"build-system"`
		Groups  any `toml:"dependency-groups"`
		Tool    struct{ UV, Poetry map[string]any }
	}
	if toml.Unmarshal([]byte(text), &file) != nil {
		return text
	}
	for prose := range strings.FieldsSeq("description readme authors maintainers license keywords classifiers urls") {
		delete(file.Project, prose)
		delete(file.Tool.Poetry, prose)
	}
	sorted, err := json.Marshal(file)
	if err != nil {
		return text
	}
	return string(sorted)
}

// checkingGroups are the usual names of the extras and groups that checks need.
var checkingGroups = strings.Fields("dev develop development test tests testing lint typing")

// pythonNeeds is what a Python project asks for. Names are normalized.
type pythonNeeds struct {
	installable    bool // the project is a package itself
	extras, groups []string
	files          []string // of requirements, from the project's folder
	// direct holds the packages that are named for every machine, and all those
	// named anywhere. pinned has the versions that are allowed, where known.
	direct, all map[string]bool
	pinned      map[string][]string
}

var (
	requirement = lazy.Compile(`^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[.*\])?\s*` +
		`(?:==\s*([\w.+!]+)\s*(?:$|[#\\])|$|[<>=!~;@#(])`)
	separators = lazy.Compile(`[-_.]+`)
)

func normalize(name string) string { return separators().ReplaceAllString(strings.ToLower(name), "-") }

func readPythonNeeds(p *project) pythonNeeds {
	n := pythonNeeds{direct: map[string]bool{}, all: map[string]bool{}, pinned: map[string][]string{}}
	var file struct {
		Project *struct {
			Dependencies []string
			Extras       map[string][]string `toml:"optional-dependencies"`
		}
		Groups map[string][]any `toml:"dependency-groups"`
	}
	_ = toml.Unmarshal([]byte(readText(p.path("pyproject.toml"))), &file) // a mistake is the installer's to report
	n.installable = file.Project != nil || exists(p.path("setup.py"))
	if file.Project != nil {
		n.add(file.Project.Dependencies...)
	}
	for _, name := range checkingGroups {
		if file.Project != nil && file.Project.Extras[name] != nil {
			n.extras = append(n.extras, name)
			n.add(file.Project.Extras[name]...)
		}
		if file.Groups[name] != nil {
			n.groups = append(n.groups, name)
		}
		for _, member := range file.Groups[name] {
			if line, ok := member.(string); ok {
				n.add(line)
			}
		}
	}
	if p.lock != "" {
		n.addLock(readText(p.path(p.lock)))
		return n
	}
	for _, name := range slices.Sorted(maps.Keys(p.inputs)) {
		rel, _ := within(filepath.Join(p.root, p.dir), filepath.Join(p.root, name))
		if forChecks(rel) {
			n.files = append(n.files, rel)
			n.add(strings.Split(readText(p.root, name), "\n")...)
		}
	}
	return n
}

// forChecks reports whether a file, from a project's folder, lists requirements
// of the project or of its checks, and not those of its docs or its server.
func forChecks(name string) bool {
	stem, ok := strings.CutSuffix(name, ".txt")
	words := strings.FieldsFunc(stem, func(r rune) bool { return strings.ContainsRune("/-_.", r) })
	return ok && !slices.ContainsFunc(words, func(word string) bool {
		return !slices.Contains(checkingGroups, word) &&
			!slices.Contains([]string{"requirements", "base", "common", "local"}, word)
	})
}

func (n *pythonNeeds) add(lines ...string) {
	for _, line := range lines {
		m := requirement().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		name := normalize(m[1])
		n.all[name] = true
		if !strings.Contains(line, ";") {
			n.direct[name] = true
		}
		if m[2] != "" {
			n.pinned[name] = append(n.pinned[name], m[2])
		}
	}
}

func (n *pythonNeeds) addLock(text string) {
	var lock struct {
		Package []struct{ Name, Version string }
	}
	_ = toml.Unmarshal([]byte(text), &lock) // a mistake is the installer's to report
	for _, p := range lock.Package {
		name := normalize(p.Name)
		n.all[name] = true
		if p.Version != "" {
			n.pinned[name] = append(n.pinned[name], p.Version)
		}
	}
}

// A pythonState is how one of the checkout's projects is installed.
type pythonState struct {
	needs pythonNeeds
	// behind says that the virtualenv lacks what the project's files call for.
	behind bool
	// editable says that the project itself is installed, from its folder.
	editable bool
	// copied says that it is installed as a copy, which is stale for any other tree.
	copied bool
}

func sitePackages(venv string) []string {
	var dirs []string
	for _, lib := range children(venv, "lib") {
		dirs = append(dirs, filepath.Join(venv, lib, "site-packages"))
	}
	return append(dirs, filepath.Join(venv, "Lib", "site-packages"))
}

func readPythonState(p *project, venv string) pythonState {
	s := pythonState{needs: readPythonNeeds(p)}
	installed, changedSince := map[string]string{}, false
	for _, site := range sitePackages(venv) {
		entries, err := os.ReadDir(site)
		if err != nil {
			continue
		}
		for _, e := range entries {
			if stem, ok := strings.CutSuffix(e.Name(), ".dist-info"); ok {
				name, version, _ := strings.Cut(stem, "-")
				installed[normalize(name)] = version
				s.copied = s.copied || isCopyOf(p.path("."), readText(site, e.Name(), "direct_url.json"))
			}
		}
		s.editable = s.editable || importsFrom(site, filepath.Join(p.root, p.dir)) != ""
		for name := range p.inputs {
			changedSince = changedSince || modified(p.root, name).After(modified(site))
		}
	}
	for name := range s.needs.all {
		version, has := installed[name]
		pinned := s.needs.pinned[name]
		lacks := !has && s.needs.direct[name] || has && pinned != nil && !slices.Contains(pinned, version)
		s.behind = s.behind || changedSince && lacks
	}
	return s
}

// isCopyOf reports whether a direct_url.json tells of a plain install from dir.
func isCopyOf(dir, directURL string) bool {
	var origin struct {
		URL string
		Dir *struct{ Editable bool } `json:"dir_info"`
	}
	if json.Unmarshal([]byte(directURL), &origin) != nil || origin.Dir == nil || origin.Dir.Editable {
		return false
	}
	u, err := url.Parse(origin.URL)
	return err == nil && strings.Trim(u.Path, "/") == strings.Trim(filepath.ToSlash(dir), "/")
}

// pythonBuilds returns the jobs that install a project again, where the user's
// install holds a copy of its code or has compiled some.
func (u *updater) pythonBuilds() (jobs []job) {
	for _, key := range slices.Sorted(maps.Keys(u.env.pythons)) {
		theirs, dir := u.env.pythons[key], u.env.projects[key].dir
		compiled := theirs.editable && slices.ContainsFunc(u.env.built, func(name string) bool {
			return path.Ext(name) == ".so" && slices.Contains(foldersAbove(name), dir)
		})
		if !theirs.copied && !compiled || u.projects[key] == nil {
			continue
		}
		args := append(pipFor(filepath.Join(u.dir, u.env.virtualenv(dir)))("install"), "--no-deps", "--force-reinstall")
		if !theirs.copied {
			args = append(args, "-e")
		}
		j := buildJob("build", inFolder(dir, proc.Quote(append(args, "."))))
		j.guessed = !theirs.copied // without it, the checks would pass on the user's copy
		jobs = append(jobs, j)
	}
	return jobs
}

// pythonInstall returns the command that brings venv, which may be "", up to date
// with a project; or "" if there is no place to install to. What the user added
// by hand stays, and what the project has dropped goes.
func (u *updater) pythonInstall(p *project, venv string) string {
	if venv == "" && p.lock == "" {
		return ""
	}
	needs, theirs := readPythonNeeds(p), u.env.pythons[p.key()]
	var dropped []string
	for _, name := range slices.Sorted(maps.Keys(theirs.needs.all)) {
		if !needs.all[name] {
			dropped = append(dropped, name)
		}
	}
	place := filepath.Join(u.dir, p.dir, ".venv")
	if venv != "" {
		place = filepath.Join(u.dir, venv)
	}
	pip := pipFor(place)

	var commands []string
	if len(dropped) > 0 && venv != "" {
		commands = append(commands, proc.Quote(slices.Concat(pip("uninstall"), dropped)))
	}
	switch p.manager.name {
	case "uv":
		args := []string{"uv", "sync", "--inexact"}
		args = slices.Concat(args, each("--extra", needs.extras), each("--group", needs.groups))
		if !p.lockIgnored {
			args = append(args, "--locked")
		}
		vars := assign("UV_LINK_MODE", "copy") + assign("UV_PROJECT_ENVIRONMENT", place)
		commands = append(commands, vars+proc.Quote(args))
	case "poetry":
		active := assign("VIRTUAL_ENV", place)
		if venv == "" {
			active = "env -u VIRTUAL_ENV -u CONDA_PREFIX " + assign("POETRY_VIRTUALENVS_IN_PROJECT", "true")
		}
		args := slices.Concat([]string{"poetry", "install", "--no-interaction"}, each("--extras", needs.extras))
		commands = append(commands, active+proc.Quote(args))
	default:
		args := each("-r", needs.files)
		if needs.installable && theirs.editable {
			args = append(args, "-e", strings.TrimSuffix(".["+strings.Join(needs.extras, ",")+"]", "[]"))
		}
		if len(args) > 0 {
			commands = append(commands, proc.Quote(slices.Concat(pip("install"), args)))
		}
	}
	return strings.Join(commands, " && ")
}

// pipFor returns how to run a command of pip's on a virtualenv. One that uv made has no pip.
func pipFor(venv string) func(command string) []string {
	interpreter := interpreterOf(venv)
	hasPip := slices.ContainsFunc(sitePackages(venv), func(site string) bool { return exists(site, "pip") })
	return func(command string) []string {
		switch {
		case !hasPip && command == "install":
			return []string{"uv", "pip", command, "--python", interpreter, "--link-mode", "copy"}
		case !hasPip:
			return []string{"uv", "pip", command, "--python", interpreter}
		case command == "install":
			return []string{interpreter, "-m", "pip", command, "--disable-pip-version-check"}
		}
		return []string{interpreter, "-m", "pip", command, "--yes"}
	}
}

func interpreterOf(venv string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(venv, "Scripts", "python.exe")
	}
	return filepath.Join(venv, "bin", "python")
}

func each(flag string, values []string) (args []string) {
	for _, v := range values {
		args = append(args, flag, v)
	}
	return args
}

func assign(key, value string) string { return key + "=" + quote(value) + " " }

// virtualenv returns the virtualenv that is brought for dir or the nearest
// folder above it, or "". Of several, it takes the active one, then .venv.
func (e *Environment) virtualenv(dir string) string {
	rank := func(name string) int {
		r := 4 * len(strings.TrimPrefix(path.Dir(name), "."))
		if e.sources[name].from == os.Getenv("VIRTUAL_ENV") {
			r += 2
		}
		if path.Base(name) == ".venv" {
			r++
		}
		return r
	}
	var best string
	for _, name := range slices.Sorted(maps.Keys(e.sources)) {
		above := path.Dir(name) == "." || pathSet{path.Dir(name): true}.holds(dir)
		src := e.sources[name]
		if above && src.kind == dependency && isVirtualenv(src.from) && (best == "" || rank(name) > rank(best)) {
			best = name
		}
	}
	return best
}
