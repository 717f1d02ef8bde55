package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
	"ralph/internal/proc"
)

// openCaches grants the places where tools keep what they download and build.
func (p *Policy) openCaches(home string) {
	u := user{home: home}
	_ = os.MkdirAll(u.cache(), 0o700) // if it cannot be made, no tool can use it
	// A link in the cache stands for a folder that was moved to another disk.
	linked, _ := filepath.Glob(filepath.Join(u.cache(), "*"))
	for _, dir := range resolved(linked...) {
		if !within(dir, resolved(home)) && !within(dir, p.closed) && !holdsAny(dir, resolved(home)) {
			p.open(p.closed, dir)
		}
	}
	for _, dir := range resolved(slices.Concat(u.prepare(), []string{u.cache()})...) {
		if !holdsAny(dir, resolved(home)) {
			p.open(p.closed, dir)
		}
	}
	for _, cache := range resolved(u.cache()) {
		if holdsAny(cache, p.closed) && !holdsAny(cache, resolved(home)) && !within(cache, p.closed) {
			p.mirror(cache)
		}
	}
}

// mirrorName is the folder of the user's cache that steps see in its place.
const mirrorName = "ralph-steps"

// mirror makes room for the caches of tools that Ralph does not know, which
// cannot be made in a cache folder that also holds the slots. Steps are given
// another one, with a link to each entry of the user's.
func (p *Policy) mirror(cache string) {
	dir := filepath.Join(cache, mirrorName)
	entries, err := os.ReadDir(cache)
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return // the known caches still work
	}
	// A link that cannot be put right costs a tool only a cold cache.
	links, _ := os.ReadDir(dir)
	for _, link := range links {
		if _, err := os.Stat(filepath.Join(dir, link.Name())); err != nil {
			_ = os.Remove(filepath.Join(dir, link.Name()))
		}
	}
	for _, entry := range entries {
		link, target := filepath.Join(dir, entry.Name()), filepath.Join(cache, entry.Name())
		if current, _ := os.Readlink(link); current != target && entry.Name() != mirrorName {
			_ = os.RemoveAll(link)
			_ = os.Symlink(target, link)
		}
	}
	p.open(p.closed, dir)
	p.shared.Env = append(p.shared.Env, "XDG_CACHE_HOME="+dir)
}

// user finds the folders of the user's tools.
type user struct{ home string }

// dir returns the folder that a variable names, or else the usual one in home.
func (u user) dir(variable, usual string) string {
	first, _, _ := strings.Cut(os.Getenv(variable), string(os.PathListSeparator))
	return cmp.Or(first, filepath.Join(u.home, usual))
}

func (u user) cache() string { return u.dir("XDG_CACHE_HOME", ".cache") }

// prepare returns the folders of tools, and makes those of the installed ones.
func (u user) prepare() (paths []string) {
	for _, t := range u.tools() {
		if slices.ContainsFunc(strings.Fields(t.programs), installed) {
			t.make()
		}
		paths = slices.Concat(paths, t.folders, t.files)
	}
	moved := tool{folders: u.moved()}
	moved.make()
	// gpg takes locks in its folder to sign. Without one, there is no key.
	return slices.Concat(paths, moved.folders, []string{u.dir("GNUPGHOME", ".gnupg")})
}

func installed(program string) bool {
	_, err := proc.LookPath(program)
	return err == nil
}

// A tool is what some programs write to outside a project. Their settings and
// credentials are not among it.
type tool struct {
	programs       string // any of them
	folders, files []string
}

// make makes what is missing. What Ralph cannot make, the tool could not either.
func (t tool) make() {
	for _, dir := range t.folders {
		if filepath.IsAbs(dir) {
			_ = os.MkdirAll(dir, 0o755)
		}
	}
	for _, name := range t.files {
		if !filepath.IsAbs(name) {
			continue
		}
		if f, err := os.OpenFile(name, os.O_RDONLY|os.O_CREATE, 0o644); err == nil {
			_ = f.Close()
		}
	}
}

func (u user) tools() []tool {
	in := func(dir, names string) (paths []string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, filepath.Join(dir, name))
		}
		return paths
	}
	folders := func(programs string, lists ...[]string) tool {
		return tool{programs: programs, folders: slices.Concat(lists...)}
	}
	at := func(variable, usual string) []string { return []string{u.dir(variable, usual)} }
	home, cache, cargo := u.home, u.cache(), u.dir("CARGO_HOME", ".cargo")
	data, state := u.dir("XDG_DATA_HOME", ".local/share"), u.dir("XDG_STATE_HOME", ".local/state")
	return []tool{
		folders("go", in(cache, "go-build"), in(u.dir("GOPATH", "go"), "pkg/mod pkg/sumdb")),
		folders("golangci-lint", in(cache, "golangci-lint")),

		folders("node", in(home, ".npm"), in(cache, "node node-gyp ms-playwright puppeteer Cypress")),
		folders("pnpm", in(cache, "pnpm"), in(data, "pnpm"), in(state, "pnpm")),
		folders("yarn", in(cache, "yarn"), in(home, ".yarn/berry")),
		folders("bun", in(u.dir("BUN_INSTALL", ".bun"), "install/cache")),
		folders("deno", in(cache, "deno")),

		folders("python3 python", in(cache, "pip")),
		folders("uv", in(cache, "uv"), in(data, "uv/python uv/tools")),
		folders("poetry", in(cache, "pypoetry")),
		folders("poetry pipenv pre-commit tox virtualenv", in(cache, "virtualenv"), in(data, "virtualenv")),
		folders("pipenv", in(cache, "pipenv"), in(data, "virtualenvs")),
		folders("pre-commit", in(cache, "pre-commit")),

		{"cargo", in(cargo, "registry git"), in(cargo, ".package-cache .package-cache-mutate .global-cache")},
		folders("rustup", in(u.dir("RUSTUP_HOME", ".rustup"), "toolchains downloads tmp update-hashes")),

		folders("java mvn gradle", in(home, ".m2/repository"), in(u.dir("MAVEN_USER_HOME", ".m2"), "wrapper"),
			in(u.dir("GRADLE_USER_HOME", ".gradle"), ".tmp caches daemon jdks native notifications workers wrapper")),
		folders("sbt", in(cache, "coursier"), in(home, ".ivy2/cache .sbt/boot")),

		folders("dotnet", in(home, ".nuget/packages .dotnet"), in(data, "NuGet")),
		folders("composer", in(cache, "composer")),
		folders("bundle", in(home, ".bundle/cache"), in(data, "gem")),
		folders("dart flutter", at("PUB_CACHE", ".pub-cache"), in(home, ".dart-tool")),
		folders("mix", in(u.dir("HEX_HOME", ".hex"), "packages")),
		folders("mise", in(cache, "mise"), in(state, "mise")),
	}
}

var (
	// cacheSetting matches the name of a variable or setting that moves a cache.
	cacheSetting = lazy.Compile(`(?i)cache([_-]?(dir|folder|path|home|prefix))?$|store[_-]dir$|^(GOTMPDIR|` +
		`(PNPM|COREPACK|PRE_COMMIT|WORKON)_HOME|PLAYWRIGHT_BROWSERS_PATH|YARN_GLOBAL_FOLDER|DENO_DIR|NUGET_PACKAGES|` +
		`UV_PYTHON_INSTALL_DIR|UV_TOOL_DIR|POETRY_VIRTUALENVS_PATH|CARGO_(BUILD_)?TARGET_DIR)$`)
	mavenRepository = lazy.Compile(`(?:-Dmaven\.repo\.local=|<localRepository>)([^\s<]+)`)
)

// moved returns the caches that the user has put elsewhere, through the
// environment or a tool's own settings.
func (u user) moved() (dirs []string) {
	read := func(path ...string) string {
		data, _ := os.ReadFile(filepath.Join(path...)) // most users have none
		return textfile.Text(data) + "\n"
	}
	config := u.dir("XDG_CONFIG_HOME", ".config")
	saved := read(config, "go/env") + read(u.home, ".npmrc") + read(config, "pnpm/rc") +
		read(config, "pip/pip.conf") + read(config, "uv/uv.toml") + read(config, "pypoetry/config.toml")
	for _, setting := range slices.Concat(os.Environ(), strings.Split(saved, "\n")) {
		name, value, _ := strings.Cut(setting, "=")
		if name = strings.TrimSpace(name); cacheSetting().MatchString(name) && !strings.ContainsAny(name, "#;") {
			dirs = append(dirs, strings.Trim(value, ` "'`))
		}
	}
	maven := read(u.home, ".m2/settings.xml") + os.Getenv("MAVEN_OPTS") + " " + os.Getenv("MAVEN_ARGS")
	for _, match := range mavenRepository().FindAllStringSubmatch(xmlComment().ReplaceAllString(maven, ""), -1) {
		dirs = append(dirs, match[1])
	}
	for i, dir := range dirs {
		dirs[i] = homePrefix().ReplaceAllLiteralString(dir, u.home+"/")
	}
	return dirs
}

var (
	xmlComment = lazy.Compile(`(?s)<!--.*?-->`)
	homePrefix = lazy.Compile(`^(~|\$\{HOME\}|\$\{user\.home\})/`)
)
