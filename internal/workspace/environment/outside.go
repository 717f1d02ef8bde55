package environment

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ralph/internal/proc"
)

// surveyPython finds the Python that each of the checkout's projects uses. A
// virtualenv outside the checkout is brought as .venv. Any other Python must not
// import from the checkout.
func (e *Environment) surveyPython(ctx context.Context) error {
	e.pythons = map[string]pythonState{}
	onPath := sync.OnceValue(func() interpreter { return askPython(ctx, e.root) })
	for _, key := range slices.Sorted(maps.Keys(e.projects)) {
		p := e.projects[key]
		if p.manager.family != python {
			continue
		}
		// uv and Poetry take the project's own virtualenv, whatever is on PATH.
		if p.manager.name == "pip" || p.manager.name == "poetry" && e.virtualenv(p.dir) == "" {
			if err := e.bringOutside(p, onPath()); err != nil {
				return err
			}
		}
		if venv := e.virtualenv(p.dir); venv != "" {
			e.pythons[key] = readPythonState(p, e.sources[venv].from)
		}
	}
	return nil
}

func (e *Environment) bringOutside(p *project, onPath interpreter) error {
	var link string
	for _, site := range onPath.sites {
		link = cmp.Or(link, importsFrom(site, p.path(".")))
	}
	var venv string
	active := isVirtualenv(onPath.prefix) && (link != "" || p.dir == ".")
	switch {
	case e.virtualenv(p.dir) != "", exists(p.path(".venv")), e.brings(onPath.prefix):
	case active:
		venv = onPath.prefix
		e.activated = path.Join(p.dir, ".venv")
	case p.manager.name == "poetry":
		venv = poetryVirtualenv(p.path("."))
	}
	if venv != "" {
		if resolved, err := filepath.EvalSymlinks(venv); err == nil && resolved != venv {
			e.aliases = append(e.aliases, move{venv, path.Join(p.dir, ".venv")})
			venv = resolved
		}
		if err := e.add(path.Join(p.dir, ".venv"), venv, dependency); err != nil {
			return fmt.Errorf("survey %s: %w", venv, err)
		}
	}
	if link != "" && !e.brings(link) && (active || venv == "") {
		e.leak = fmt.Errorf("%s makes Python import this project from your checkout, "+
			"so the checks would not see an agent's code; activate a virtualenv that has it installed "+
			"('python -m venv --system-site-packages .venv; . .venv/bin/activate; pip install -e .'), "+
			"or run with --in-place", link)
	}
	return nil
}

// brings reports whether an absolute path lies in something that is brought.
func (e *Environment) brings(full string) bool {
	resolved, err := filepath.EvalSymlinks(full)
	if err != nil {
		return false
	}
	for _, src := range e.sources {
		if _, inside := within(src.from, resolved); inside {
			return true
		}
	}
	return false
}

// An interpreter is the Python on PATH. It is empty if there is none.
type interpreter struct {
	prefix string
	sites  []string // in the order in which it looks
}

func askPython(ctx context.Context, dir string) interpreter {
	const script = `import site, sys
print(sys.prefix, *site.getsitepackages(), sep="\n")
if sys.base_prefix in site.PREFIXES: print(site.getusersitepackages())`
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for _, name := range []string{"python", "python3"} {
		var out bytes.Buffer
		args := []string{name, "-I", "-B", "-c", script}
		code, err := proc.RunDirect(ctx, proc.Cmd{Args: args, Dir: dir, Stdout: &out})
		lines := strings.FieldsFunc(out.String(), func(r rune) bool { return r == '\n' || r == '\r' })
		if err == nil && code == 0 && len(lines) > 1 {
			return interpreter{prefix: lines[0], sites: lines[1:]}
		}
	}
	return interpreter{}
}

// importsFrom returns the file in a site-packages that leads imports to dir, or "".
func importsFrom(site, dir string) string {
	elsewhere := relocation{{dir, dir + "."}}
	for _, name := range children(site, ".") {
		isHook := strings.Contains(name, "editable") && strings.HasSuffix(name, ".py")
		if !isHook && !strings.HasSuffix(name, ".pth") && !strings.HasSuffix(name, ".egg-link") {
			continue
		}
		if text := readText(site, name); elsewhere.text(text) != text {
			return filepath.Join(site, name)
		}
	}
	return ""
}

// poetryVirtualenv returns the newest virtualenv that Poetry keeps for the
// project in dir, or "". Poetry names it after a hash of that path.
func poetryVirtualenv(dir string) string {
	home := os.Getenv("POETRY_VIRTUALENVS_PATH")
	if home == "" {
		cache := os.Getenv("POETRY_CACHE_DIR")
		if user, err := os.UserCacheDir(); cache == "" && err == nil {
			cache = filepath.Join(user, "pypoetry")
		}
		home = filepath.Join(cache, "virtualenvs")
	}
	sum := sha256.Sum256([]byte(dir))
	mark := "-" + base64.URLEncoding.EncodeToString(sum[:])[:8] + "-py"
	var newest string
	for _, name := range children(home, ".") {
		venv := filepath.Join(home, name)
		if strings.Contains(name, mark) && isVirtualenv(venv) && modified(venv).After(modified(newest)) {
			newest = venv
		}
	}
	return newest
}
