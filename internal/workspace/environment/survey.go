package environment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/git"
)

// The limits on what is brought without being a dependency, a cache or named in
// workspace.copy.
const (
	maxPlainFiles = 5000      // in one folder
	maxPlainBytes = 50 << 20  // in one file or folder
	maxPlainTotal = 500 << 20 // in all
)

// A source is a file or folder of the user's that is brought.
type source struct {
	from string // absolute, and outside the checkout if a link leads there
	kind kind

	mu    sync.Mutex
	files listing // replaced, never changed
	sum   uint64
}

func (s *source) listing() (files listing, digest uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files, s.sum
}

func (s *source) rescan(with *scanner) error {
	with.shared = true
	files, err := with.scanPath(s.from)
	if err != nil {
		return err
	}
	maps.DeleteFunc(files, func(_ string, e entry) bool { return !copyable(e.Mode) })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files, s.sum = files, files.digest()
	return nil
}

// A survey sorts the checkout's ignored files by what becomes of them.
type survey struct {
	root string
	own  globSet

	ignored      pathSet
	sources      map[string]*source // none lies within another
	caches       map[string]string  // where each is seeded from
	large, built []string           // left out; a folder ends in a slash
	pnp          map[string]bool    // the folders where Yarn has installed without node_modules
	plainBytes   int64
}

// take fills the survey. The patterns name what to bring in any case.
func (s *survey) take(ctx context.Context, checkout *git.Repo, patterns []string) error {
	s.sources, s.caches, s.ignored = map[string]*source{}, map[string]string{}, pathSet{}
	s.pnp = map[string]bool{}
	named, err := s.named(ctx, checkout, patterns)
	if err != nil {
		return err
	}
	ignored, err := listAll(ctx, checkout, (*git.Repo).IgnoredPaths)
	if err != nil {
		return err
	}
	slices.Sort(ignored)
	split, aboveOwn := parents(slices.Values(ignored)), s.own.parents()
	for len(ignored) > 0 {
		name := strings.TrimSuffix(ignored[0], "/")
		ignored = ignored[1:]
		if s.ignored.holds(name) || s.own.holds(name) {
			continue
		}
		k := kindOf(s.root, name)
		switch {
		case aboveOwn[name], isGoBin(filepath.Join(s.root, name)):
			ignored = append(ignored, children(s.root, name)...)
		case split[name] && k == plain: // no pattern ignores it, and its contents follow
		case named.holds(name):
			s.ignored[name] = true
		default:
			s.ignored[name] = true
			if err := s.consider(name, k); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return s.addNamed(named)
}

// listAll runs list in a repository and in its submodules.
func listAll(
	ctx context.Context, repo *git.Repo, list func(*git.Repo, context.Context) ([]string, error),
) ([]string, error) {
	names, err := list(repo, ctx)
	if err != nil || !exists(repo.Root, ".gitmodules") {
		return names, err
	}
	submodules, err := repo.Submodules(ctx)
	if err != nil {
		return nil, err
	}
	for _, dir := range submodules {
		sub := repo.Submodule(dir)
		if sub == nil {
			continue
		}
		inner, err := listAll(ctx, sub, list)
		if err != nil {
			return nil, err
		}
		for _, name := range inner {
			names = append(names, dir+"/"+name)
		}
	}
	return names, nil
}

func children(root, dir string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(root, dir)) // what cannot be read cannot be brought
	for _, e := range entries {
		names = append(names, path.Join(dir, e.Name()))
	}
	return names
}

// consider brings an ignored path, or notes why not.
func (s *survey) consider(name string, k kind) error {
	from := s.origin(name)
	switch k {
	case litter:
	case built:
		s.built = append(s.built, shown(from, name))
	case cache:
		if !slices.Contains(unseeded, path.Base(name)) {
			s.caches[name] = from
		}
	case dependency:
		if isPnP(name) {
			s.pnp[path.Dir(name)] = true
			return nil
		}
		return s.add(name, from, k)
	case plain:
		return s.addIfSmall(name, from)
	}
	return nil
}

// origin returns where the content of name is. A link that leaves the checkout
// is followed, or a step could write through it.
func (s *survey) origin(name string) string {
	full := filepath.Join(s.root, name)
	target, err := filepath.EvalSymlinks(full)
	if _, inside := within(s.root, target); err != nil || inside {
		return full
	}
	return target
}

func shown(full, name string) string {
	if info, err := os.Lstat(full); err == nil && info.IsDir() {
		return name + "/"
	}
	return name
}

func (s *survey) add(name, from string, k kind) error {
	src := &source{from: from, kind: k}
	if err := src.rescan(&scanner{}); err != nil {
		return err
	}
	s.sources[name] = src
	// Some packages keep the programs that they download here.
	if path.Base(name) == "node_modules" && exists(from, ".cache") {
		s.caches[name+"/.cache"] = filepath.Join(from, ".cache")
	}
	return nil
}

func (s *survey) addIfSmall(name, from string) error {
	src := &source{from: from, kind: plain}
	scan := &scanner{maxFiles: maxPlainFiles, maxBytes: min(maxPlainBytes, maxPlainTotal-s.plainBytes)}
	err := src.rescan(scan)
	if err != nil && !errors.Is(err, errTooLarge) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	var generated, worktree bool
	for key, e := range src.files {
		generated = generated || builtFile().MatchString(path.Base(key))
		worktree = worktree || path.Base(key) == ".git" && !e.Mode.IsDir() // it leads to the user's repository
	}
	switch {
	case err != nil, worktree:
		s.large = append(s.large, shown(from, name))
	case generated:
		s.built = append(s.built, shown(from, name))
	default:
		s.sources[name] = src
		s.plainBytes += scan.bytes
	}
	return nil
}

// named returns the untracked paths that the patterns match, or that lie in a
// folder which they match.
func (s *survey) named(ctx context.Context, checkout *git.Repo, patterns []string) (pathSet, error) {
	matches := pathSet{}
	for _, pattern := range patterns {
		names, err := doublestar.Glob(os.DirFS(s.root), filepath.ToSlash(filepath.Clean(pattern)))
		if err != nil {
			return nil, fmt.Errorf("workspace.copy: %s: %w", pattern, err)
		}
		maps.Copy(matches, newPathSet(names))
	}
	if len(matches) == 0 {
		return nil, nil
	}
	listed, err := listAll(ctx, checkout, (*git.Repo).UntrackedPaths)
	if err != nil {
		return nil, err
	}
	untracked, named := newPathSet(listed), pathSet{}
	for name := range matches {
		if untracked.holds(name) {
			named[name] = true
		}
	}
	for name := range untracked {
		if matches["."] || matches.holds(name) {
			named[name] = true
		}
	}
	return named, nil
}

func (s *survey) addNamed(named pathSet) error {
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if _, _, brought := enclosing(s.sources, name); brought || s.own.holds(name) {
			continue
		}
		from, err := filepath.EvalSymlinks(filepath.Join(s.root, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // a link to nothing
		}
		if err != nil {
			return fmt.Errorf("workspace.copy: %w", err)
		}
		k := kindOf(s.root, name)
		if k == cache {
			s.caches[name] = from
			continue
		}
		if err := s.add(name, from, k); err != nil {
			return fmt.Errorf("workspace.copy: %s: %w", name, err)
		}
	}
	return nil
}

// enclosing finds the element of m that name is, or lies in.
func enclosing[T any](m map[string]T, name string) (key string, value T, ok bool) {
	for p := range lineage(name) {
		if value, ok := m[p]; ok {
			return p, value, true
		}
	}
	return "", value, false
}
