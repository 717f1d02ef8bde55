package leak_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/secret"
	"ralph/internal/secret/leak"
)

const token = "tok-9f8e7d6c5b4a39281706"

// key has the shape of a private key.
var key = "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat("A1b2", 16) + "\n-----END PRIVATE KEY-----\n"

// files maps names to contents. An empty one is deleted.
type files map[string]string

type project struct {
	*git.Repo
	t testing.TB
}

func newProject(t testing.TB) project {
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	repo, err := git.Init(t.Context(), t.TempDir(), "Test", "test@example.com")
	p := project{repo, t}
	p.check(err)
	return p
}

func (p project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) write(all files) {
	for name, content := range all {
		name = filepath.Join(p.Root, name)
		if content == "" {
			p.check(os.Remove(name))
			continue
		}
		p.check(os.MkdirAll(filepath.Dir(name), 0o755))
		p.check(os.WriteFile(name, []byte(content), 0o644))
	}
}

func (p project) commit(all files) string {
	p.write(all)
	for _, args := range [][]string{{"git", "add", "--all"}, {"git", "commit", "--allow-empty", "-m", "Change"}} {
		code, err := proc.RunDirect(p.t.Context(), proc.Cmd{Args: args, Dir: p.Root, Env: git.Environ()})
		if code != 0 {
			p.t.Fatalf("%s: exit code %d, %v", args, code, err)
		}
	}
	id, err := p.Resolve(p.t.Context(), "HEAD")
	p.check(err)
	return id
}

func (p project) changes(base string, work files) []git.FileDiff {
	diff, err := p.Diff(p.t.Context(), base, p.commit(work))
	p.check(err)
	return diff.Files
}

func (p project) mask(environ ...string) *secret.Masker {
	mask, err := secret.Collect(p.t.Context(), p.Repo, environ)
	p.check(err)
	return mask
}

func TestFind(t *testing.T) {
	const value = "the value of API_TOKEN, in "
	utf16 := "\xfe\xff\x00" + strings.Join(strings.Split(token, ""), "\x00")
	for name, c := range map[string]struct {
		base, work files
		want       string
	}{
		"in code":     {work: files{"a.go": "x := `" + token + "`", "b.go": "fine"}, want: value + "a.go"},
		"in an edit":  {base: files{"a": "1"}, work: files{"a": token}, want: value + "a"},
		"in binary":   {work: files{"a.db": strings.Repeat("\x00\xff", 2<<20) + token}, want: value + "a.db"},
		"in UTF-16":   {work: files{"a.ps1": utf16}, want: value + "a.ps1"},
		"in a name":   {work: files{token + "/a": "1"}, want: value + "[masked API_TOKEN]/a"},
		"in a sample": {work: files{"testdata/.env.example": token}, want: value + "testdata/.env.example"},
		"committed":   {base: files{"old": token, token + "/a": "1"}, work: files{"new": token, token + "/b": "2"}},
		"moved": {
			base: files{".env": "A=1", "a": token}, work: files{".env": "", "app/.env": "A=1", "a": "", "b": token},
		},
		"private files": {
			work: files{"app/.env": "A=1", ".env.test.local": "A=1", "prod.env": "DB_PASSWORD=abc", "deploy": key},
			want: "the environment file .env.test.local; the environment file app/.env; " +
				"the private key deploy; the environment file prod.env",
		},
		"files to share": {work: files{
			".env.example": "API_KEY=abc", ".env.production": "MODE=fast\nAPI_KEY=", ".envrc": "use flake",
			"testdata/.env": "A=1", "tests/tls.key": key, "vendor/x/id_rsa": key,
			"cert.pem": "-----BEGIN CERTIFICATE-----",
			"keys.go":  `const header = "-----BEGIN PRIVATE KEY-----"`, "test/fixtures/node_modules/x/index.js": "1",
		}},
		"dependencies": {
			work: files{"web/node_modules/x/node_modules/y/.env": "A=1", "py/pyvenv.cfg": "1", "py/bin/python": "1"},
			want: "the dependencies installed in py; the dependencies installed in web/node_modules",
		},
		"dependencies that the project commits": {
			base: files{"node_modules/x/a.js": "1"}, work: files{"node_modules/y/a.js": token},
			want: value + "node_modules/y/a.js",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			base := p.commit(c.base)
			mask := secret.New([]string{"API_TOKEN=" + token})
			leaks, err := leak.Find(t.Context(), p.Repo, mask, base, p.changes(base, c.work))
			p.check(err)
			if got := strings.TrimPrefix(leaks.Reason(), "the work would commit "); got != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
			stored, err := json.Marshal(leaks)
			p.check(err)
			if strings.Contains(string(stored), token) || (leaks.Feedback() == "") != (c.want == "") {
				t.Errorf("stored as %s", stored)
			}
		})
	}
}

func TestFindReadsWhatGitLFSKeeps(t *testing.T) {
	p := newProject(t)
	base, id := p.commit(nil), fmt.Sprintf("%x", sha256.Sum256([]byte(token)))
	changed := p.changes(base, files{
		filepath.Join(".git/lfs/objects", id[:2], id[2:4], id): token,
		"a.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:" + id + "\nsize 24\n",
		"b.txt": "fine",
	})
	leaks, err := leak.Find(t.Context(), p.Repo, p.mask("API_TOKEN="+token), base, changed)
	if err != nil || leaks.Reason() != "the work would commit the value of API_TOKEN, in a.bin" {
		t.Errorf("%v, %v", leaks, err)
	}
}

func TestFindNeedsNoGitWhenThereIsNothingToLookFor(t *testing.T) {
	p := newProject(t)
	base := p.commit(nil)
	changed := p.changes(base, files{"a.go": "1"})
	t.Setenv("PATH", "")
	if leaks, err := leak.Find(t.Context(), p.Repo, nil, base, changed); err != nil || leaks != nil {
		t.Errorf("%v, %v", leaks, err)
	}
}

func TestTheUsersEnvFilesCount(t *testing.T) {
	p := newProject(t)
	p.write(files{".env": "EARLY_KEY=before-any-commit-1"})
	if got := p.mask().Mask("before-any-commit-1"); got != "[masked EARLY_KEY]" {
		t.Errorf("without a commit: %q", got)
	}
	base := p.commit(files{
		".gitignore": ".env\n*.local\nprivate/\nnode_modules/\n", ".env.example": "DEV_KEY=dev-key-12345",
		"apps/web/main.js": "1", "tracked.env": "EDITED_KEY=",
	})
	p.write(files{
		".env":                "DEV_KEY=dev-key-12345\nROOT_KEY=root-12345\nNODE_ENV=development",
		"tracked.env":         "EDITED_KEY=edit-12345",
		"apps/web/.env.local": "WEB_KEY=web-123456", "private/a/b/prod.env": "DEEP_KEY=deep-12345",
		"node_modules/x/.env": "THEIR_KEY=their-12345",
	})
	mask := p.mask("API_TOKEN=" + token)
	got := mask.Mask("dev-key-12345 development their-12345 root-12345 edit-12345 web-123456 deep-12345 " + token)
	want := "dev-key-12345 development their-12345 " +
		"[masked ROOT_KEY] [masked EDITED_KEY] [masked WEB_KEY] [masked DEEP_KEY] [masked API_TOKEN]"
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}

	// A killed run can leave HEAD on the agent's own commit, which excuses nothing.
	changed := p.changes(base, files{"a.js": "root-12345 dev-key-12345", "tracked.env": "EDITED_KEY="})
	leaks, err := leak.Find(t.Context(), p.Repo, p.mask(), base, changed)
	if err != nil || leaks.Reason() != "the work would commit the value of ROOT_KEY, in a.js" {
		t.Errorf("%v, %v", leaks, err)
	}
}

func BenchmarkFindInALargeFile(b *testing.B) {
	const size = 64 << 20
	p := newProject(b)
	base := p.commit(nil)
	changed := p.changes(base, files{"large": strings.Repeat("sixteen bytes.\n\x00", size/16)})
	mask := p.mask("API_TOKEN=" + token)
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		_, err := leak.Find(b.Context(), p.Repo, mask, base, changed)
		p.check(err)
	}
}

func BenchmarkCollectAmong20000Files(b *testing.B) {
	p, all := newProject(b), files{".gitignore": ".env", ".env": "API_TOKEN=" + token}
	for i := range 20_000 {
		all[fmt.Sprintf("src/%d/%d.txt", i/100, i)] = strings.Repeat(fmt.Sprintln("line", i), 100)
	}
	p.commit(all)
	for b.Loop() {
		p.mask()
	}
}
