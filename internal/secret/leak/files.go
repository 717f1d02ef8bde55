package leak

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/git"
	"ralph/internal/lazy"
	"ralph/internal/secret"
)

// maxJudged is how much of a file's start decides whether it is private.
const maxJudged = 64 << 10

var (
	// sampleFolder matches a path within test data, examples or vendored code.
	sampleFolder = lazy.Compile(`(?i)(^|/)(_*(tests?|specs?|e2e|fixtures?|mocks?|examples?|samples?)_*|` +
		`test[_-]?(data|fixtures|resources|certs)|vendor|third[_-]party)/`)
	// sampleName matches the name of an example, a template or a test.
	sampleName = lazy.Compile(`(?i)(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults?|schema|` +
		`test|testing|spec|fixture|dummy|fake)([._-]|$)`)

	// personalEnv names the .env files that are one person's, whatever they hold.
	// Frameworks expect others, such as .env.production, to be committed.
	personalEnv = lazy.Compile(`(?i)^\.env$|\.local$`)
	// keyName matches the name of a file that may be a private key.
	keyName = lazy.Compile(`(?i)^[^.]+$|\.(pem|p8|ppk|asc|p12|pfx)$|` +
		`key|priv|rsa|secret|credential|service.?account|adminsdk`)
	// keyStore names a format that holds a private key, and is not text.
	keyStore = lazy.Compile(`(?i)\.(p12|pfx)$`)
	// keyText matches a key's first line only if a body follows, since code that
	// reads keys has that line too.
	keyText = lazy.Compile(`-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----[^(){};]*?[A-Za-z0-9+/]{60}|` +
		`\APuTTY-User-Key-File-`)
)

// suspectsAmong returns the new files that judge must see. One that takes the
// name of a deleted file has only moved.
func suspectsAmong(changed []git.FileDiff) map[string]bool {
	deleted := map[string]bool{}
	for _, f := range changed {
		if f.Absent() {
			deleted[path.Base(f.Path)] = true
		}
	}
	suspects := map[string]bool{}
	for _, f := range changed {
		name := path.Base(f.Path)
		if !f.New || deleted[name] || sampleFolder().MatchString(f.Path) {
			continue
		}
		if secret.IsEnvFile(name) && personalEnv().MatchString(name) {
			suspects[f.Path] = true
		} else if secret.IsEnvFile(name) || keyName().MatchString(name) {
			suspects[f.Path] = !sampleName().MatchString(name)
		}
	}
	return suspects
}

// judge returns a leak if a new file, which starts with start, is private.
func judge(file string, start []byte) Leaks {
	switch name := path.Base(file); {
	case secret.IsEnvFile(name) && (personalEnv().MatchString(name) || secret.SetsCredential(start)):
		return Leaks{{"the environment file " + file, cureEnv, []string{file}}}
	case keyStore().MatchString(name) || keyText().Match(textfile.Decode(start)):
		return Leaks{{"the private key " + file, cureKey, []string{file}}}
	}
	return nil
}

// installed returns a leak for each folder of dependencies that base lacks, and
// the changes outside those folders.
func installed(
	ctx context.Context, repo *git.Repo, base string, changed []git.FileDiff,
) (leaks Leaks, rest []git.FileDiff, err error) {
	virtualenvs := map[string]bool{} // they can have any name
	for _, f := range changed {
		if f.New && path.Base(f.Path) == "pyvenv.cfg" {
			virtualenvs[path.Dir(f.Path)] = true
		}
	}
	folders := map[string][]git.FileDiff{}
	for _, f := range changed {
		if folder := dependencyFolder(f.Path, virtualenvs); f.New && folder != "" {
			folders[folder] = append(folders[folder], f)
		} else {
			rest = append(rest, f)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		committed, err := repo.Resolve(ctx, base+":"+folder)
		if err != nil {
			return nil, nil, err
		}
		if committed != "" {
			rest = append(rest, folders[folder]...)
			continue
		}
		l := Leak{What: "the dependencies installed in " + folder, Cure: cureInstalled}
		for _, f := range folders[folder] {
			l.Files = append(l.Files, f.Path)
		}
		leaks = append(leaks, l)
	}
	return leaks, rest, nil
}

// dependencyFolder returns the outermost folder of dependencies that a file is
// in, or links to, unless that is part of a sample.
func dependencyFolder(file string, virtualenvs map[string]bool) string {
	folder := ""
	for name := range strings.SplitSeq(file, "/") {
		folder = path.Join(folder, name)
		if secret.IsDependencyFolder(name) || virtualenvs[folder] {
			if fixtureFolder().MatchString(folder) {
				return ""
			}
			return folder
		}
	}
	return ""
}

// fixtureFolder is narrower than sampleFolder: examples/ and e2e/ are often
// packages of their own, with real dependencies installed.
var fixtureFolder = lazy.Compile(`(?i)(^|/)(_*(fixtures?|mocks?)_*|test[_-]?(data|fixtures|resources)|` +
	`vendor|third[_-]party)/`)
