//go:build unix

package sandbox_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/proc"
	"ralph/internal/proc/sandbox"
)

// A machine has a checkout, a home folder and two slots, all within TMPDIR.
type machine struct {
	t    testing.TB
	root string
	path string // of the real programs
}

const slot = "home/.cache/ralph/project/slot-1"

func newMachine(t testing.TB) machine {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	m := machine{t, t.TempDir(), os.Getenv("PATH")}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
	}
	t.Setenv("HOME", m.in("home"))
	t.Setenv("TMPDIR", m.root)
	t.Setenv("PATH", m.in("bin"))
	m.write("checkout/.git/config", "", slot+"/a", "", "home/.cache/ralph/project/slot-2/a", "", "other/a", "")
	return m
}

func (m machine) in(name string) string { return filepath.Join(m.root, name) }

// write takes names and contents in turn.
func (m machine) write(files ...string) {
	for i := 0; i < len(files); i += 2 {
		if err := os.MkdirAll(filepath.Dir(m.in(files[i])), 0o755); err != nil {
			m.t.Fatal(err)
		}
		if err := os.WriteFile(m.in(files[i]), []byte(files[i+1]), 0o755); err != nil {
			m.t.Fatal(err)
		}
	}
}

func (m machine) policy(extra ...string) *sandbox.Policy {
	return sandbox.New(sandbox.Options{
		Closed: []string{m.in("checkout"), m.in("home/.cache/ralph"), m.in("other/not/yet")},
		Extra:  extra, Root: m.in("checkout"),
	})
}

// run runs a script in the first slot, and returns its output.
func (m machine) run(p *sandbox.Policy, script string, args ...string) string {
	m.t.Helper()
	g, err := p.Grant(sandbox.Step{
		Folders: []string{m.in(slot)}, State: []string{m.in("home/.agent")}, Temp: m.in(slot + ".tmp"),
	})
	if err != nil {
		m.t.Fatal(err)
	}
	var out bytes.Buffer
	code, err := proc.Run(m.t.Context(), proc.Cmd{
		Args: append(proc.Shell(script), append([]string{"sh"}, args...)...), Dir: m.in(slot), Writable: g.Writable,
		Env: append(append(os.Environ(), "PATH="+m.path, "ROOT="+m.root), g.Env...), Stdout: &out, Stderr: &out,
	})
	if code != 0 || err != nil {
		m.t.Fatalf("exit code %d, %v: %s", code, err, &out)
	}
	return out.String()
}

// expect tries to make a file in each folder, and the folder first.
func (m machine) expect(p *sandbox.Policy, open, closed string) {
	m.t.Helper()
	const probe = `for name; do eval "dir=$name"
		if (mkdir -p "$dir" && : >"$dir/probe") 2>/dev/null; then echo "$name"; fi; done`
	got := strings.Fields(m.run(p, probe, strings.Fields(open+" "+closed)...))
	if want := strings.Join(strings.Fields(open), " "); strings.Join(got, " ") != want {
		m.t.Errorf("wrote to %s\nwant     %s", strings.Join(got, " "), want)
	}
}

func TestAStepWritesOnlyWhereItMust(t *testing.T) {
	m := newMachine(t)
	m.write("home/.agent/a", "", "home/.gnupg/a", "", "home/.cache/old/a", "", "home/.ssh/a", "", "scratch/a", "")
	for link, target := range map[string]string{"shortcut": "home", "home/.cache/work": "checkout/.git"} {
		if err := os.Symlink(m.in(target), m.in(link)); err != nil {
			t.Fatal(err)
		}
	}
	m.expect(m.policy("~/added", "../fixtures", "."),
		`. $TMPDIR $ROOT/scratch ~/.agent ~/.gnupg ~/.cache/old $XDG_CACHE_HOME/old
		$XDG_CACHE_HOME/new ~/added $ROOT/fixtures`,
		`~ ~/.ssh ~/.npm $ROOT/shortcut $ROOT/checkout $ROOT/checkout/.git $ROOT/other/not/yet .. ../slot-2
		$XDG_CACHE_HOME/ralph $XDG_CACHE_HOME/work`)
	if _, err := os.Stat(m.in("home/.cache/old/probe")); err != nil {
		t.Error(err)
	}
}

func TestCachesOfInstalledToolsAreMadeWhereverTheyAre(t *testing.T) {
	m := newMachine(t)
	m.write("bin/go", "", "bin/node", "", "bin/cargo", "", "home/.config/go/env", "GOMODCACHE="+m.in("home/modules"),
		"home/.npmrc", "\ufeff; cache=~/old\r\nstore-dir = ~/store\r\n",
		"home/.m2/settings.xml", "<!-- <localRepository>~/old</localRepository> -->"+
			"<localRepository>${user.home}/jars</localRepository>")
	t.Setenv("CARGO_HOME", m.in("home/rust"))
	t.Setenv("SOME_TOOL_CACHE_DIR", m.in("home/some"))
	t.Setenv("CARELESS_CACHE", m.in("home"))
	m.expect(m.policy(),
		`~/.cache/go-build ~/go/pkg/mod ~/.npm ~/.cache/ms-playwright ~/rust/registry ~/some ~/modules ~/store ~/jars`,
		`~ ~/go/bin ~/rust ~/old ~/.m2 ~/.gradle/caches`)
}

func TestACacheThatAToolMadeInAStepGivesWayToTheUsers(t *testing.T) {
	m := newMachine(t)
	m.write("home/.cache/gone/a", "")
	m.run(m.policy(), `mkdir "$XDG_CACHE_HOME/tool"`)
	m.write("home/.cache/tool/a", "the user's")
	if err := os.RemoveAll(m.in("home/.cache/gone")); err != nil {
		t.Fatal(err)
	}
	if got := m.run(m.policy(), `cd "$XDG_CACHE_HOME" && mkdir gone && cat tool/a`); got != "the user's" {
		t.Errorf("read %q", got)
	}
}

func TestNoPolicyConfinesNothing(t *testing.T) {
	newMachine(t).expect(nil, `~ $ROOT/checkout`, "")
}

func BenchmarkStep(b *testing.B) {
	m := newMachine(b)
	m.write("bin/go", "", "bin/node", "", "bin/cargo", "", "bin/java", "", "bin/python3", "")
	for name, p := range map[string]*sandbox.Policy{"open": nil, "confined": m.policy()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m.run(p, ":")
			}
		})
	}
	b.Run("policy", func(b *testing.B) {
		for b.Loop() {
			m.policy()
		}
	})
}
