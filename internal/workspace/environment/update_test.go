package environment_test

import (
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git"
	"ralph/internal/workspace/environment"
)

const (
	lockedApp = nodeApp + `put package.json '{"dependencies": {"x": "1"}}'; put package-lock.json one
`
	npmCI = "npm ci --no-audit --no-fund"
	// fakeNPM installs the lock file as x, and builds index.js into dist.
	fakeNPM = `case $1 in
		ci) rm -rf node_modules; grep -qv broken package-lock.json
			put node_modules/x/index.js "$(cat package-lock.json)";;
		run) grep -qv broken index.js; put "dist/$(cat index.js)" built; put unignored u;;
		esac`
)

func TestInstallsWhenTheLockDiffers(t *testing.T) {
	s := newSite(t, lockedApp)
	s.program("npm", fakeNPM)
	s.work("script", `put package.json '\0357\0273\0277{"scripts": {"a": "b"},\r\n"dependencies": {"x": "1"}}'`)
	s.work("two", "put package-lock.json two")
	s.work("broken", "put package-lock.json broken")
	s.start()
	s.expectRan()
	s.mustShow("script")
	s.expectRan()

	s.mustShow("two")
	s.expectRan(npmCI)
	s.step("put node_modules/x/index.js patched")
	if err := s.tryOpen(); err != nil {
		t.Fatal(err)
	}
	s.mustShow("two")
	s.expectRan()
	s.expect("cat node_modules/*/index.js", "two")

	if s.show("broken") == nil {
		t.Error("a failed install was not reported")
	}
	s.expect("cat node_modules/*/index.js", "x y")
	s.mustShow("two")
	s.mustShow("HEAD")
	s.expectRan()
	s.expect("cat node_modules/*/index.js", "x y")
}

func TestInstallsWhenTheUserIsBehind(t *testing.T) {
	s := newSite(t, lockedApp+`put package-lock.json '{"packages": {"node_modules/x": {"version": "2"}}}'
		put node_modules/.package-lock.json '{"packages": {"node_modules/x": {"version": "1"}}}'`)
	s.program("npm", "exit 1")
	s.start()
	s.expectRan(npmCI)
	s.expect("cat node_modules/x/index.js", "x")

	s.program("npm", fakeNPM)
	s.start()
	s.expect("grep -c version node_modules/x/index.js", "1")
}

func TestInstallsOnlyProjectsInUse(t *testing.T) {
	s := newSite(t, `put .gitignore node_modules; put apps/web/node_modules/x/index.js x
		for d in apps/web docs a/b testdata; do put $d/package.json {}; put $d/package-lock.json one; done`)
	s.program("npm", fakeNPM)
	s.work("all", `for d in apps/web docs a/b testdata apps/new; do
		put $d/package.json {}; put $d/package-lock.json two; done`)
	s.start()
	s.expectRan()
	s.mustShow("all")
	s.expectRan("cd ./apps/new && "+npmCI, "cd ./apps/web && "+npmCI)
}

func TestBareClone(t *testing.T) {
	s := newSite(t, lockedApp)
	s.program("npm", fakeNPM)
	s.sh(s.top, "git clone -q --bare app bare")
	env, err := environment.Open(t.Context(), &git.Repo{Root: filepath.Join(s.top, "bare")}, s.settings, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	s.copy = env.At(s.slot, filepath.Join(s.top, "record"))
	s.mustShow("HEAD")
	s.expect("cat node_modules/*/index.js; test ! -e .env", "one")
}

func TestSetup(t *testing.T) {
	s := newSite(t, lockedApp)
	s.settings.Setup = "cp package-lock.json made; grep -qv broken made"
	s.work("code", "put index.js changed")
	s.work("two", "put package-lock.json two")
	s.work("broken", "put package-lock.json broken")
	s.start()
	s.step("put made patched")
	s.mustShow("code")
	s.expectRan()
	s.expect("cat made .env", "one A=1")
	if !s.copy.Has("made") {
		t.Error("what setup made would be committed")
	}
	s.mustShow("two")
	s.expectRan(s.settings.Setup)
	if failed := s.show("broken"); failed == nil || failed.Name != "workspace.setup" {
		t.Errorf("failed is %v", failed)
	}
	s.expect("test ! -e made", "")

	s.mustShow("two")
	s.sh(s.top, "rm -r record.made slots/one/made")
	s.mustShow("two")
	s.expect("cat made", "two")
}

func TestBuildsFromTheTree(t *testing.T) {
	s := newSite(t, nodeApp+`put package.json '{"scripts": {"build": "b"}}'; put dist/stale built`)
	s.program("npm", fakeNPM)
	s.work("code", "put index.js changed")
	s.work("broken", "put index.js broken")
	s.start()
	s.expect("ls dist; test ! -e unignored", "app")
	s.start()
	s.expectRan()
	s.mustShow("code")
	s.expect("ls dist", "changed")
	if s.show("broken") == nil {
		t.Error("a build that the change broke was not reported")
	}
	s.expect("test ! -e dist", "")
}

func TestBuildThatNeverWorkedIsNoGate(t *testing.T) {
	s := newSite(t, nodeApp+`put package.json '{"scripts": {"build": "b"}}'; put dist/stale built`)
	s.program("npm", "exit 1")
	s.start()
	if said := strings.Join(s.said, "\n"); !strings.Contains(said, "going on without") {
		t.Errorf("said %q", said)
	}
	s.settings.Prepare = "false"
	if err := s.tryOpen(); err != nil {
		t.Fatal(err)
	}
	if failed := s.show("HEAD"); failed == nil || failed.Name != "workspace.prepare" {
		t.Errorf("failed is %v", failed)
	}
}

func TestFindsBuilds(t *testing.T) {
	s := newSite(t, `put .gitignore 'dist\n*.pb.go\n*_pb2.py\n.next'
		put js/package.json {}; put js/pnpm-workspace.yaml ''; put js/pnpm-lock.yaml ''
		put js/node_modules/.gitignore '*'
		put js/a/package.json '{"name": "a", "dependencies": {"b": "*"}, "scripts": {"build": "x", "generate": "x"}}'
		put js/b/package.json '{"name": "b", "scripts": {"prepare": "x"}}'
		put js/c/package.json '{"name": "c", "scripts": {"build": "x"}}'
		put js/db/package.json '{"devDependencies": {"prisma": "6"}}'; put js/db/prisma/schema.prisma ''
		put js/a/dist/x ''; put js/b/dist/x ''; put js/c/.next/x ''
		put api/go.mod ''; put api/v1/a.pb.go ''; put py/Makefile 'proto: a.proto'; put py/a_pb2.py ''`)
	for _, name := range []string{"pnpm", "go", "make"} {
		s.program(name, "")
	}
	s.start()
	s.expectRan("cd ./js/db && pnpm exec prisma generate", "cd ./js/b && pnpm run prepare",
		"cd ./js/a && pnpm run generate", "cd ./js/a && pnpm run build",
		"cd ./api && go generate ./...", "cd ./py && make proto")
}

func TestPythonOutsideTheCheckout(t *testing.T) {
	s := newSite(t, `put pyproject.toml ''; put $TOP/py/lib/python3/site-packages/app.pth $PWD/src`)
	s.program("python", "echo $TOP/py; echo $TOP/py/lib/python3/site-packages")
	if err := s.tryOpen(); err == nil || !strings.Contains(err.Error(), "app.pth makes Python import") {
		t.Errorf("with an install in conda, got %v", err)
	}

	s.user("put $TOP/py/pyvenv.cfg ''")
	t.Setenv("VIRTUAL_ENV", filepath.Join(s.top, "py"))
	s.start()
	s.expect("echo $VIRTUAL_ENV; cat .venv/lib/*/*/app.pth", s.slot+"/.venv "+s.slot+"/src")
}
