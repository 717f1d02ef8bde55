package environment

import (
	"bytes"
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
	"time"

	"ralph/internal/proc"
)

// surveyPython finds the Python that each of the checkout's projects uses. A
// virtualenv outside the checkout is brought as .venv if it is Poetry's, or has
// the project installed. Any other Python must not import from the checkout.
func (e *Environment) surveyPython(ctx context.Context) error {
	e.pythons = map[string]pythonState{}
	var machine *interpreter
	for _, key := range slices.Sorted(maps.Keys(e.projects)) {
		p := e.projects[key]
		if p.manager.family != python {
			continue
		}
		if e.virtualenv(p.dir) == "" && machine == nil {
			machine = askPython(ctx, e.root)
		}
		if e.virtualenv(p.dir) == "" {
			if err := e.bringOutside(p, machine); err != nil {
				return err
			}
		}
		if venv := e.virtualenv(p.dir); venv != "" {
			e.pythons[key] = readPythonState(p, e.sources[venv].from)
		}
	}
	return nil
}

func (e *Environment) bringOutside(p *project, machine *interpreter) error {
	var link string
	for _, site := range machine.sites {
		if file := importsFrom(site, filepath.Join(p.root, p.dir)); file != "" {
			link = file
		}
	}
	var venv string
	switch {
	case isVirtualenv(machine.prefix) && (link != "" || p.manager.name == "poetry"):
		venv = machine.prefix
	case p.manager.name == "poetry":
		venv = poetryVirtualenv(filepath.Join(p.root, p.dir))
	}
	_, _, brought := enclosing(e.sources, e.relative(link))
	switch {
	case brought:
	case venv != "" && !exists(p.path(".venv")):
		if err := e.add(path.Join(p.dir, ".venv"), venv, dependency); err != nil {
			return fmt.Errorf("survey %s: %w", venv, err)
		}
	case link != "" && p.manager.name != "uv":
		e.leak = fmt.Errorf("%s makes Python import this project from your checkout, "+
			"so the checks would not see an agent's code; install it in a virtualenv "+
			"('python -m venv --system-site-packages .venv', activate it, 'pip install -e .'), "+
			"or run with --in-place", link)
	}
	return nil
}

// relative returns the path of full in the checkout, or "".
func (e *Environment) relative(full string) string {
	if rel, inside := within(e.root, full); inside {
		return rel
	}
	return ""
}

// An interpreter is the Python on PATH. It is empty if there is none.
type interpreter struct {
	prefix string
	sites  []string
}

func askPython(ctx context.Context, dir string) *interpreter {
	const script = "import site, sys; print(sys.prefix, site.getusersitepackages(), *site.getsitepackages(), sep='\\n')"
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for _, name := range []string{"python", "python3"} {
		var out bytes.Buffer
		code, err := proc.RunDirect(ctx, proc.Cmd{Args: []string{name, "-I", "-B", "-c", script}, Dir: dir, Stdout: &out})
		lines := strings.FieldsFunc(out.String(), func(r rune) bool { return r == '\n' || r == '\r' })
		if err == nil && code == 0 && len(lines) > 1 {
			return &interpreter{prefix: lines[0], sites: lines[1:]}
		}
	}
	return &interpreter{}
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
