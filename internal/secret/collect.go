package secret

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ralph/internal/git"
)

// These limits keep the start of a run quick in a project of any size.
const (
	// maxUntracked is how many entries of one untracked folder are looked at,
	// from the top down.
	maxUntracked = 10_000
	// maxSample and maxSampleSize bound the committed files in which a value is
	// looked for before it is masked.
	maxSample, maxSampleSize = 1000, 8 << 20
)

// Collect returns the Masker of a run: for the secrets in environ, and for those
// in the .env files of a checkout. A file's value that is committed already, as
// in .env.example, is not masked.
func Collect(ctx context.Context, repo *git.Repo, environ []string) (*Masker, error) {
	files, err := envFiles(ctx, repo)
	if err != nil {
		return nil, fmt.Errorf("find .env files: %w", err)
	}
	m := New(environ)
	m.files = &watch{repo: repo, names: files, seen: map[Secret]bool{}}
	return m, m.Refresh(ctx)
}

// watch is what a Masker knows of a checkout's .env files.
type watch struct {
	repo *git.Repo

	mu    sync.Mutex
	names []string
	// seen holds every secret that they have had, and public those that are committed.
	seen   map[Secret]bool
	public []Secret
}

// Refresh learns the secrets that the user has since put in a .env file, or in a new
// one at the root. It forgets none, and starts no process unless there is a new one.
func (m *Masker) Refresh(ctx context.Context) error {
	if m == nil || m.files == nil {
		return nil
	}
	w := m.files
	w.mu.Lock()
	defer w.mu.Unlock()
	fresh := w.unseen()
	if len(fresh) == 0 {
		return nil
	}
	// If the comparison fails, they are masked all the same.
	public, err := inHead(ctx, w.repo, fresh)
	w.public = append(w.public, public...)
	m.known.Store(newKnown(slices.Concat(m.now().sought, fresh), w.public))
	if err != nil {
		return fmt.Errorf("compare .env files with what is committed: %w", err)
	}
	return nil
}

// unseen reads the files, and returns each secret the first time that it is there.
func (w *watch) unseen() (fresh []Secret) {
	entries, _ := os.ReadDir(w.repo.Root) // no step can read it either
	for _, entry := range entries {
		if IsEnvFile(entry.Name()) && !slices.Contains(w.names, entry.Name()) {
			w.names = append(w.names, entry.Name())
		}
	}
	for _, name := range w.names {
		for _, s := range inEnvFile(readStart(filepath.Join(w.repo.Root, name))) {
			if !w.seen[s] {
				w.seen[s], fresh = true, append(fresh, s)
			}
		}
	}
	return fresh
}

// envFiles returns the .env files of a checkout, tracked or not.
func envFiles(ctx context.Context, repo *git.Repo) ([]string, error) {
	files, folders, err := repo.Present(ctx)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		files = append(files, topmost(repo.Root, folder)...)
	}
	return slices.DeleteFunc(files, func(file string) bool { return !IsEnvFile(file) }), nil
}

// topmost lists the files in a folder, level by level, up to maxUntracked. It
// follows no link, and passes over installed dependencies.
func topmost(root, folder string) (files []string) {
	room := maxUntracked
	for queue := []string{folder}; len(queue) > 0 && room > 0; queue = queue[1:] {
		if name := path.Base(queue[0]); name == ".git" || IsDependencyFolder(name) {
			continue
		}
		dir, err := os.Open(filepath.Join(root, queue[0]))
		if err != nil {
			continue // no step can read it either
		}
		entries, _ := dir.ReadDir(room)
		_ = dir.Close()
		room -= len(entries)
		for _, entry := range entries {
			if name := queue[0] + "/" + entry.Name(); entry.IsDir() {
				queue = append(queue, name)
			} else {
				files = append(files, name)
			}
		}
	}
	return files
}

// IsDependencyFolder reports whether a folder's name is one that a package
// manager installs into, and that projects do not commit.
func IsDependencyFolder(name string) bool {
	return slices.Contains([]string{
		"node_modules", "bower_components", "jspm_packages", ".pnpm-store",
		".venv", "site-packages", "__pypackages__", ".tox", ".nox", ".terraform",
	}, name)
}

// readStart returns up to MaxEnvFile bytes of a file, or none if it cannot be
// read. A password manager may serve .env as a pipe, which would block.
func readStart(file string) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, MaxEnvFile)) // what was read still counts
	return data
}

// inHead returns those of secrets that HEAD holds in the likeliest files: its
// .env files, then the ones nearest the root.
func inHead(ctx context.Context, repo *git.Repo, secrets []Secret) ([]Secret, error) {
	if len(secrets) == 0 {
		return nil, nil
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil || head == "" {
		return nil, err
	}
	blobs, err := repo.Blobs(ctx, head)
	if err != nil {
		return nil, err
	}
	var sample []git.Entry
	byDepth := map[int][]git.Entry{}
	for _, b := range blobs {
		if IsEnvFile(b.Path) {
			sample = append(sample, b)
		} else {
			depth := strings.Count(b.Path, "/")
			byDepth[depth] = append(byDepth[depth], b)
		}
	}
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		sample = append(sample, byDepth[depth]...)
	}
	return newSearch(secrets).among(ctx, repo, sample[:min(len(sample), maxSample)], maxSampleSize)
}
