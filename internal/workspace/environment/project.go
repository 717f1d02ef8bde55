package environment

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
)

// A family is a language's way to declare dependencies.
type family string

const (
	node   family = "node"
	python family = "python"
	golang family = "go"
)

// A manager is a package manager.
type manager struct {
	name   string
	family family
	locks  []string
	// vars stop it from linking files to a store that the checkout shares.
	vars []string
}

// managers lists the managers in order of precedence. The last of each family
// serves a project that has no lock file.
var managers = []manager{
	{"pnpm", node, []string{"pnpm-lock.yaml"}, []string{
		"npm_config_package_import_method=clone-or-copy", "pnpm_config_package_import_method=clone-or-copy",
	}},
	{"yarn", node, []string{"yarn.lock"}, nil},
	{"bun", node, []string{"bun.lock", "bun.lockb"}, nil},
	{"npm", node, []string{"npm-shrinkwrap.json", "package-lock.json"}, nil},
	{"uv", python, []string{"uv.lock"}, []string{"UV_LINK_MODE=copy"}},
	{"poetry", python, []string{"poetry.lock"}, []string{"POETRY_VIRTUALENVS_IN_PROJECT=true"}},
	{"pip", python, nil, nil},
	{"go", golang, []string{"go.sum"}, nil},
}

var requirementsFile = lazy.Compile(`(^|/)([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.txt$`)

// familyOf returns the family whose installs a file decides, or "".
func familyOf(name string) family {
	base := path.Base(name)
	for _, m := range managers {
		if slices.Contains(m.locks, base) {
			return m.family
		}
	}
	switch {
	case base == "package.json", base == "pnpm-workspace.yaml", strings.HasSuffix(base, ".patch") && inPatches(name):
		return node
	case base == "pyproject.toml", base == "setup.py", base == "setup.cfg",
		strings.Contains(name, "requirements") && requirementsFile().MatchString(name):
		return python
	case base == "go.mod":
		return golang
	}
	return ""
}

func inPatches(name string) bool { return path.Base(path.Dir(name)) == "patches" }

// maxManifest is the size of the largest that is read.
const maxManifest = 64 << 20

// readText returns a file's text, or "" if it is no readable file within the
// limit. The package manager is the one to complain of that.
func readText(elem ...string) string {
	name := filepath.Join(elem...)
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifest {
		return ""
	}
	f, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, maxManifest))
	return strings.ReplaceAll(string(textfile.Decode(data)), "\r\n", "\n")
}

func digestOf(v ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", v)))
}

// A project is a folder whose dependencies are installed as one, such as a
// workspace with all its members.
type project struct {
	root, dir string
	manager   manager
	lock      string // the lock file's name in dir, or ""
	// lockIgnored says that the lock file is the user's own, and not the tree's.
	lockIgnored bool
	// inputs holds a digest of each file that decides what is installed.
	inputs map[string]string
}

func projectKey(f family, dir string) string { return string(f) + " " + dir }

func (p *project) key() string { return projectKey(p.manager.family, p.dir) }

func (p *project) path(name string) string { return filepath.Join(p.root, p.dir, name) }

// findProjects groups manifests, which come from the top down. A lock file begins a
// project, and so does a manifest that lies in no other, or has dependencies installed beside it.
func findProjects(root string, manifests []string, installedAlone func(family, string) bool) map[string]*project {
	projects := map[string]*project{}
	for _, name := range manifests {
		f, dir := familyOf(name), path.Dir(name)
		if f == "" {
			continue
		}
		if path.Base(dir) == "requirements" || inPatches(name) {
			dir = path.Dir(dir)
		}
		p := projects[projectKey(f, dir)]
		if p == nil {
			p = newProject(root, dir, f)
			if outer := projectAround(projects, f, dir); outer != nil && p.lock == "" && !installedAlone(f, dir) {
				p = outer
			}
			projects[p.key()] = p
		}
		p.inputs[name] = digestOf(decisive(name, readText(root, name)))
	}
	return projects
}

// projectAround returns the innermost project of a family that holds dir, or nil.
func projectAround(projects map[string]*project, f family, dir string) *project {
	for dir := range lineage(dir) {
		if p := projects[projectKey(f, dir)]; p != nil {
			return p
		}
	}
	return projects[projectKey(f, ".")]
}

func newProject(root, dir string, f family) *project {
	p := &project{root: root, dir: dir, inputs: map[string]string{}}
	var declared string
	if f == node {
		declared, _, _ = strings.Cut(readPackage(root, dir).PackageManager, "@")
	}
	for _, m := range managers {
		if m.family != f || declared != m.name && slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared) {
			continue
		}
		p.manager = m
		if i := slices.IndexFunc(m.locks, func(lock string) bool { return exists(p.path(lock)) }); i >= 0 {
			p.lock = m.locks[i]
			break
		}
	}
	return p
}

// decisive returns the part of a file that decides what is installed.
func decisive(name, text string) string {
	switch path.Base(name) {
	case "package.json":
		return decisivePackage(text)
	case "pyproject.toml":
		return decisivePyproject(text)
	}
	return text
}

// installedAlone reports whether the user has installed a family's dependencies in dir.
func (e *Environment) installedAlone(f family, dir string) bool {
	switch f {
	case node:
		return e.sources[path.Join(dir, "node_modules")] != nil && e.ownsModules(dir) || e.pnp[dir]
	case python:
		return path.Dir(e.virtualenv(dir)) == dir && e.virtualenv(dir) != ""
	}
	return e.sources[path.Join(dir, "vendor")] != nil
}

// sideFolders hold projects that the checks seldom need.
var sideFolders = strings.Fields("doc docs site website example examples sample samples demo bench benchmarks")

// installs returns the jobs that install what the tree needs beyond what is brought.
func (u *updater) installs() []job {
	if setup := u.env.settings.Setup; setup != "" {
		inputs := []any{setup}
		for _, name := range u.manifests {
			inputs = append(inputs, name, decisive(name, readText(u.dir, name)))
		}
		const name = "workspace.setup"
		return []job{{key: name, label: name, run: setup, inputs: digestOf(inputs...), configured: true}}
	}
	var jobs []job
	for _, key := range slices.Sorted(maps.Keys(u.projects)) {
		if j, ok := u.install(u.projects[key]); ok {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (u *updater) install(p *project) (j job, needed bool) {
	j = job{key: "install " + p.key(), label: "install dependencies", inputs: digestOf(p.inputs)}
	theirs := u.env.projects[p.key()]
	same := theirs != nil && maps.Equal(theirs.inputs, p.inputs)

	var command string
	var installed bool
	switch p.manager.family {
	case node:
		installed = u.env.sources[path.Join(p.dir, "node_modules")] != nil || u.env.pnp[p.dir]
		command = nodeInstall(p)
	case python:
		venv := u.env.virtualenv(p.dir)
		installed = venv != "" && (p.dir == path.Dir(venv) || p.lock == "" && path.Dir(venv) == ".")
		if !installed {
			venv = ""
		}
		command = u.pythonInstall(p, venv)
	case golang: // Go fetches for itself, unless told to use vendor
		if installed = u.env.installedAlone(golang, p.dir); installed {
			command = "go mod vendor"
		}
	}
	j.run = inFolder(p.dir, command)

	nearTop := !strings.Contains(p.dir, "/") && !slices.Contains(sideFolders, p.dir)
	switch {
	case command == "":
	case installed:
		j.guessed = same
		needed = !same || u.env.behind[p.key()] || u.record.Jobs[j.key].Inputs == j.inputs
	case p.dir == "." && !same:
		needed = true
	default:
		j.guessed = true
		needed = p.lock != "" && (nearTop || theirs == nil && !u.env.bare())
	}
	return j, needed
}
