// Package leak finds what a piece of work must not commit: the value of a
// secret, a new .env file or private key, or installed dependencies.
package leak

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/secret"
)

// A Leak is one thing that must not land. Its text holds no secret.
type Leak struct {
	// What ends the sentence "the work would commit ...".
	What string `json:"what"`
	// Cure tells the agent what to do about it.
	Cure string `json:"cure"`
	// Files are the files at fault. Their names may hold a secret, so they are
	// not to be shown or stored.
	Files []string `json:"-"`
}

// Leaks is all that is wrong with one piece of work.
type Leaks []Leak

// maxNamed is how many leaks, or files of one leak, a reason names.
const maxNamed = 5

// Reason says why the work is refused.
func (leaks Leaks) Reason() string {
	var all []string
	for _, l := range leaks {
		all = append(all, l.What)
	}
	return "the work would commit " + some(all, "; ")
}

// Feedback tells the next attempt what to do.
func (leaks Leaks) Feedback() string {
	var cures []string
	for _, l := range leaks {
		if !slices.Contains(cures, l.Cure) {
			cures = append(cures, l.Cure)
		}
	}
	return strings.Join(cures, "\n")
}

func some(items []string, separator string) string {
	if more := len(items) - maxNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxNamed], separator), more)
	}
	return strings.Join(items, separator)
}

const (
	cureValue = "Take the value out of every file and file name, and read it from the environment instead."
	cureEnv   = "Delete the .env file or add it to .gitignore. To show which variables are needed, " +
		"write a .env.example with placeholders."
	cureKey = "Delete the private key or add it to .gitignore. One that only tests use belongs in " +
		"a folder of test data, such as testdata/ or fixtures/."
	cureInstalled = "Add the folder of dependencies to .gitignore, and commit only the manifest and the lock file."
)

// Find returns the leaks among the files that a commit changes from base. What
// base holds already is no leak.
//
// Work without a leak costs one git process, and none if the mask is empty and
// no new file has the name of a key or a .env file.
func Find(
	ctx context.Context, repo *git.Repo, mask *secret.Masker, base string, changed []git.FileDiff,
) (Leaks, error) {
	leaks, rest, err := installed(ctx, repo, base, changed)
	if err != nil {
		return nil, fmt.Errorf("look for installed dependencies: %w", err)
	}
	private, values, err := read(ctx, repo, mask.Search(), rest)
	if err != nil {
		return nil, fmt.Errorf("look for secrets: %w", err)
	}
	fresh, err := values.newSince(ctx, repo, base)
	if err != nil {
		return nil, fmt.Errorf("look for secrets in %s: %w", base, err)
	}
	leaks = slices.Concat(fresh, private, leaks)
	for i := range leaks {
		leaks[i].What = mask.Mask(leaks[i].What)
	}
	return leaks, nil
}

// read goes through the changed files once. It returns the new ones that are
// private as a whole, and where secrets occur.
func read(
	ctx context.Context, repo *git.Repo, search *secret.Search, changed []git.FileDiff,
) (Leaks, sightings, error) {
	suspects := suspectsAmong(changed)
	var files []git.Entry
	for _, f := range changed {
		if !f.Absent() && !f.Submodule() && (!search.Empty() || suspects[f.Path]) {
			files = append(files, f.Entry)
		}
	}
	var private Leaks
	values := sightings{}
	err := repo.Contents(ctx, files, func(f git.Entry, content io.Reader) error {
		if suspects[f.Path] {
			buffered := bufio.NewReaderSize(content, maxJudged)
			start, _ := buffered.Peek(maxJudged) // the file may be shorter, and Contents reports a failure
			private, content = append(private, judge(f.Path, start)...), buffered
		}
		found, err := search.In(f.Path, content)
		for _, s := range found {
			values[s] = append(values[s], f.Path)
		}
		return err
	})
	return private, values, err
}

// sightings lists the files in which each secret occurs.
type sightings map[secret.Secret][]string

// newSince returns a leak for each variable with a secret that base lacks.
func (seen sightings) newSince(ctx context.Context, repo *git.Repo, base string) (Leaks, error) {
	if len(seen) == 0 {
		return nil, nil
	}
	known, err := secret.Committed(ctx, repo, base, slices.Collect(maps.Keys(seen)))
	if err != nil {
		return nil, err
	}
	byName := map[string][]string{}
	for s, files := range seen {
		if !slices.Contains(known, s) {
			byName[s.Name] = append(byName[s.Name], files...)
		}
	}
	var leaks Leaks
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		files := slices.Compact(slices.Sorted(slices.Values(byName[name])))
		leaks = append(leaks, Leak{"the value of " + name + ", in " + some(files, ", "), cureValue, files})
	}
	return leaks, nil
}
