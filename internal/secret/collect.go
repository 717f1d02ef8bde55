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
	var filed []Secret
	for _, file := range files {
		filed = append(filed, inEnvFile(readStart(filepath.Join(repo.Root, file)))...)
	}
	public, err := inHead(ctx, repo, filed)
	if err != nil {
		return nil, fmt.Errorf("compare .env files with what is committed: %w", err)
	}
	return newMasker(append(inEnviron(environ), filed...), public), nil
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
