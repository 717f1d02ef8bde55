package environment_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newToolSite is newSite for the real package managers. Every package is local.
func newToolSite(t *testing.T, script string) *site {
	t.Helper()
	if os.Getenv("RALPH_TEST_TOOLS") != "1" {
		t.Skip("needs real package managers; run 'bash .ci/run managers'")
	}
	testdata, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for key, value := range map[string]string{
		"TESTDATA": testdata, "npm_config_offline": "true", "npm_config_update_notifier": "false",
		"YARN_ENABLE_NETWORK": "0", "YARN_ENABLE_TELEMETRY": "0", "DO_NOT_TRACK": "1",
		"UV_OFFLINE": "1", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "POETRY_KEYRING_ENABLED": "false",
		"CARGO_NET_OFFLINE": "true", "CI": "", "VIRTUAL_ENV": "", "CONDA_PREFIX": "",
	} {
		t.Setenv(key, value)
		if value == "" {
			os.Unsetenv(key)
		}
	}
	return newSite(t, script)
}

// checkoutState changes with any file in the checkout.
const checkoutState = "find . -name .git -prune -o -type f -exec cksum {} + | sort | cksum"

func (s *site) expectNoPathBack() {
	s.Helper()
	s.expect(`grep -rIl --exclude-dir=.git -e "$TOP/app" . || true; find . -lname "$TOP/app*"`, "")
}

func TestRealNode(t *testing.T) {
	for name, m := range map[string]struct{ first, install, run, link string }{
		"npm":      {"", "npm install --no-audit", "npm run -s", "*"},
		"pnpm":     {`put pnpm-workspace.yaml 'packages: [packages/*]'`, "pnpm install", "pnpm -s", "workspace:*"},
		"bun":      {"", "bun install", "bun run --silent", "workspace:*"},
		"yarn":     {"touch yarn.lock; put .yarnrc.yml 'nodeLinker: node-modules'", "yarn", "yarn", "workspace:*"},
		"yarn-pnp": {"touch yarn.lock", "yarn install", "yarn", "workspace:*"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newToolSite(t, strings.NewReplacer("LINK", m.link).Replace(`
				put .gitignore 'node_modules\ndist\n.yarn\n.pnp.*'
				for v in 1 2; do
					put package/package.json '{"name": "dep", "version": "'$v'.0.0", "bin": {"dep": "cli.js"}}'
					put package/cli.js "#!/usr/bin/env node\nconsole.log($v)"; chmod +x package/cli.js
					tar czf dep-$v.tgz package; rm -r package
				done
				put package.json '{"name": "app", "private": true, "workspaces": ["packages/*"],
					"dependencies": {"dep": "file:./dep-1.tgz", "lib": "LINK"},
					"scripts": {"test": "dep && node test.js"}}'
				put test.js 'console.log(require("lib"))'
				put packages/lib/package.json '{"name": "lib", "version": "1.0.0", "main": "dist/index.js",
					"scripts": {"build": "mkdir -p dist && cp src.js dist/index.js"}}'
				put packages/lib/src.js 'module.exports = "old"'
				`)+m.first+"\n"+m.install+"; (cd packages/lib; "+m.run+" build)")
			s.work("change", `put packages/lib/src.js 'module.exports = "new"'
				sed -i s/dep-1/dep-2/ package.json; `+m.install)
			before := s.user(checkoutState)

			s.start()
			if installed := len(s.ran) > 1; installed != (name == "yarn-pnp") {
				t.Errorf("ran %q", s.ran)
			}
			s.expect(m.run+" test", "1 old")
			s.expectNoPathBack()
			s.mustShow("change")
			s.expect(m.run+" test; git status --porcelain", "2 new")
			s.expect("find . -name .git -prune -o -type f -links +1 -print", "")
			s.step("echo broken >>node_modules/dep/cli.js || echo broken >>.pnp.cjs")
			s.mustShow("change")
			s.expectRan()
			s.expect(m.run+" test", "2 new")
			if s.user(checkoutState) != before {
				t.Error("the checkout changed")
			}
		})
	}
}

func TestRealPython(t *testing.T) {
	const backend = `[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n`
	const poetry = `[tool.poetry.dependencies]\ndep = {path = "dep-1-py3-none-any.whl"}\n` +
		`gone = {path = "gone-1-py3-none-any.whl"}\n`
	for name, m := range map[string]struct{ tables, install, lock, run string }{
		"pip": {backend, "python -m venv .venv; .venv/bin/pip install -e .", "", ".venv/bin/"},
		"uv":  {backend + `[tool.uv]\nno-index = true\nfind-links = ["."]`, "uv sync", "uv lock", "uv run -q "},
		"poetry": {
			poetry, "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", "poetry lock", "poetry run ",
		},
		"poetry-outside": {poetry, "poetry install", "poetry lock", "poetry run "},
	} {
		t.Run(name, func(t *testing.T) {
			links := ""
			if name == "pip" {
				links = `put $HOME/config/pip/pip.conf '[global]\nfind-links = .'`
			}
			s := newToolSite(t, links+`
				put .gitignore '.venv\n__pycache__'; cp $TESTDATA/backend.py .
				python backend.py . dep 1; python backend.py . dep 2; python backend.py . gone 1
				put pyproject.toml '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"
dependencies = [\n"dep==1",\n"gone",\n]\nscripts = {app = "app:main"}\n`+m.tables+`'
				put src/app/__init__.py 'import dep, importlib.util
def main(): print(dep.version, "old", bool(importlib.util.find_spec("gone")))'
				`+m.install)
			s.work("code", "sed -i s/old/new/ src/app/__init__.py")
			s.work("bump", "sed -i 's/dep==1/dep==2/; s/dep-1/dep-2/; /gone/d' pyproject.toml\n"+m.lock)
			before := s.user(checkoutState)

			s.start()
			s.expectRan()
			s.expectNoPathBack()
			s.mustShow("code")
			s.expect(m.run+"app; . .venv/bin/activate; app", "1 new True 1 new True")
			s.mustShow("bump")
			s.expect(m.run+"app; git status --porcelain", "2 old False")
			s.mustShow("HEAD")
			s.expectRan()
			s.expect(m.run+"app", "1 old True")
			if s.user(checkoutState) != before {
				t.Error("the checkout changed")
			}
		})
	}
}

func TestRealPlainInstall(t *testing.T) {
	s := newToolSite(t, `put .gitignore '.venv\n__pycache__'; cp $TESTDATA/backend.py .
		put pyproject.toml '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
		put src/app.py 'def main(): print("old")'; uv venv; uv pip install .`)
	s.work("code", "sed -i s/old/new/ src/app.py")
	s.start()
	s.mustShow("code")
	s.expect(".venv/bin/app; $TOP/app/.venv/bin/app", "new old")
}

func TestRealActiveVirtualenv(t *testing.T) {
	s := newToolSite(t, `put .gitignore __pycache__; cp $TESTDATA/backend.py .
		put pyproject.toml '[project]\nname = "app"\nversion = "1"\ndependencies = []
[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
		put src/app.py 'def main(): print("old")'; uv venv $TOP/venv; uv pip install --python $TOP/venv -e .`)
	s.program("python", `exec $TOP/venv/bin/python "$@"`)
	s.slot = filepath.Join(s.top, "slots", "with space")
	s.sh(s.top, "mv slots/one 'slots/with space'")
	s.work("code", "sed -i s/old/new/ src/app.py")
	s.start()
	s.mustShow("code")
	s.expect("app; python -c 'import app; app.main()'", "new new")
}

func TestRealCargo(t *testing.T) {
	s := newToolSite(t, `put .gitignore target; put Cargo.toml '[package]\nname = "app"\nedition = "2021"'
		put src/main.rs 'fn main() { println!("old") }'; cargo generate-lockfile`)
	s.work("code", "sed -i s/old/new/ src/main.rs")
	// The slot's source is older than what the user goes on to build.
	s.sh(s.slot, "git reset -q --hard "+s.user("git rev-parse code")+"; touch -d '1 minute ago' src/main.rs")
	s.user("cargo build")
	if err := s.tryOpen(); err != nil {
		t.Fatal(err)
	}
	if err := s.copy.Reset(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	s.expect("test -d target/debug/deps; cargo run -q", "new")
}
