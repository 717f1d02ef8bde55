// Package environment gives a folder outside the user's checkout what the
// checkout has and git ignores: dependencies, local settings and build caches.
//
// [Open] surveys the checkout, which is only ever read. A [Copy] is the
// environment in one folder. It records every file that it puts there, so that
// [Copy.Reset] can undo what a step did, and [Copy.Update] installs and builds
// what a tree needs beyond that. Nothing in a copy points back at the checkout.
//
// Paths within a checkout or a copy are relative and slash-separated.
package environment

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"ralph/internal/config"
	"ralph/internal/git"
)

// An Environment is what a survey found in the checkout. It is safe for
// concurrent use.
type Environment struct {
	checkout *git.Repo
	settings config.Workspace
	own      globSet
	say      func(string)

	survey
	// projects are the checkout's, by key. What the user has installed is taken
	// to match them.
	projects map[string]*project
	pythons  map[string]pythonState
	// behind holds the key of each project whose install does not match after all,
	// as after a landing that changed its lock file.
	behind map[string]bool
	// activated is the virtualenv, if any, that stands in for the Python on PATH.
	activated string
	// aliases are the links by which virtualenvs outside the checkout know themselves.
	aliases []move
	// leak says how the machine's Python imports from the checkout, if it does.
	leak error
	// works holds the key of each job that has passed on some tree in this run.
	works sync.Map
}

// Open surveys the checkout, which may be a bare repository. What the patterns in
// own match is Ralph's, and never environment. Progress goes to say, which may be nil.
func Open(
	ctx context.Context, checkout *git.Repo, settings config.Workspace, own []string, say func(string),
) (*Environment, error) {
	if say == nil {
		say = func(string) {}
	}
	e := &Environment{checkout: checkout, settings: settings, own: own, say: say}
	if e.bare() {
		return e, nil
	}
	e.survey = survey{root: checkout.Root, own: e.own}
	if err := e.take(ctx, checkout, settings.Copy); err != nil {
		return nil, fmt.Errorf("survey ignored files: %w", err)
	}
	e.projects = findProjects(e.root, newManifestFinder(e.root).find(e.ignored.holds), e.installedAlone)
	if err := e.surveyPython(ctx); err != nil {
		return nil, err
	}
	e.behind = map[string]bool{}
	for key, p := range e.projects {
		e.behind[key] = e.pythons[key].behind || p.manager.family == node && (e.pnp[p.dir] || modulesBehind(p))
	}
	if e.leak != nil && settings.Setup == "" {
		return nil, e.leak
	}
	return e, nil
}

func (e *Environment) bare() bool {
	root := e.checkout.Root
	return root == "" || !exists(root, ".git") && exists(root, "HEAD") && exists(root, "objects")
}

// LeftOut names the ignored files and folders that are not brought, though a
// check might need them: what is large, and what is built from tracked files.
func (e *Environment) LeftOut() []string {
	return slices.Sorted(slices.Values(slices.Concat(e.large, e.built)))
}

// At returns the environment in dir. Its state is kept between runs in the file
// named record and the folder record+".made", both outside dir.
func (e *Environment) At(dir, record string) *Copy {
	c := &Copy{env: e, dir: dir, moves: e.relocation(dir), record: loadRecord(record), finder: newManifestFinder(dir)}
	c.vars = c.movedVars()
	return c
}
