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

	"ralph/internal/check"
	"ralph/internal/git"
	"ralph/internal/proc"
)

// A job is a command that adds to the environment. It runs at the top of the folder.
type job struct {
	key, label, run string
	// inputs changes when the job must run again.
	inputs string
	// reads says which tracked files a build must run again for as well.
	reads func(name string) bool
	// configured says that the user gave the command, and all it makes is kept.
	configured bool
	// guessed says that the checks may not need it. Its failure counts only once
	// it is known to work.
	guessed bool
}

// A Runner runs a command at the top of a copy's folder, with [Copy.Vars].
type Runner = func(context.Context, check.Check) (check.Result, error)

// Update installs and builds what the tree of commit needs. That tree must be in
// the folder, and Reset must have run since the last step. If ran is true,
// tracked files may have been changed. A command that failed is returned, and
// what it made is undone.
func (c *Copy) Update(ctx context.Context, commit string, run Runner) (ran bool, failed *check.Result, err error) {
	if commit == c.current && commit != "" {
		return false, nil, nil
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return false, nil, fmt.Errorf("update environment: %w", err)
	}
	defer root.Close()

	c.current = ""
	u := &updater{Copy: c, root: root, commit: commit, run: run}
	failed, err = u.update(ctx)
	if err := errors.Join(err, c.record.save()); err != nil {
		return u.ran, nil, err
	}
	if failed == nil {
		c.current = commit
	}
	return u.ran, failed, nil
}

// An updater is one call of Update.
type updater struct {
	*Copy
	root   *os.Root
	commit string
	run    Runner
	ran    bool

	// What the tree declares.
	manifests []string
	projects  map[string]*project
}

const buildPrefix = "build "

func isBuild(key string) bool { return strings.HasPrefix(key, buildPrefix) }

func (u *updater) update(ctx context.Context) (*check.Result, error) {
	u.manifests = u.finder.find(u.Has)
	u.projects = findProjects(u.dir, u.manifests, u.env.installedAlone)
	for _, p := range u.projects {
		p.lockIgnored = p.lock != "" && u.Has(path.Join(p.dir, p.lock))
	}
	installs := u.installs()
	stale := func(key string) bool {
		current := func(j job) bool { return j.key == key && j.inputs == u.record.Jobs[key].Inputs }
		return !isBuild(key) && !slices.ContainsFunc(installs, current)
	}
	if u.record.forget(stale) || slices.ContainsFunc(installs, u.due) {
		u.record.forget(isBuild)
		if err := u.restore(ctx, u.root, nil); err != nil {
			return nil, err
		}
	}
	if failed, err := u.runDue(ctx, installs); failed != nil || err != nil {
		return failed, err
	}
	if u.env.leak != nil && !u.hasVirtualenv() {
		return nil, u.env.leak
	}

	builds := u.builds()
	if !u.stillBuilt(ctx, builds) && u.record.forget(isBuild) {
		if err := u.restore(ctx, u.root, nil); err != nil {
			return nil, err
		}
	}
	return u.runDue(ctx, builds)
}

func (u *updater) hasVirtualenv() bool {
	for name := range u.record.Items {
		if isVirtualenv(filepath.Join(u.dir, name)) {
			return true
		}
	}
	return false
}

func (u *updater) due(j job) bool {
	_, done := u.record.Jobs[j.key]
	return !done
}

// stillBuilt reports whether the builds on record hold for this tree. One may
// read what another makes, so they stand or fall together.
func (u *updater) stillBuilt(ctx context.Context, builds []job) bool {
	changes := map[string][]git.Entry{u.commit: nil}
	for key, last := range u.record.Jobs {
		if !isBuild(key) {
			continue
		}
		i := slices.IndexFunc(builds, func(j job) bool { return j.key == key && j.inputs == last.Inputs })
		if i < 0 {
			return false
		}
		if _, known := changes[last.Commit]; !known {
			changed, err := u.env.checkout.Changed(ctx, last.Commit, u.commit)
			if err != nil {
				return false // git has dropped the commit since
			}
			changes[last.Commit] = changed
		}
		isInput := func(e git.Entry) bool { return !u.env.own.holds(e.Path) && builds[i].reads(e.Path) }
		if slices.ContainsFunc(changes[last.Commit], isInput) {
			return false
		}
	}
	return true
}

func (u *updater) runDue(ctx context.Context, jobs []job) (*check.Result, error) {
	for _, j := range jobs {
		if u.due(j) {
			result, err := u.runJob(ctx, j)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", j.label, err)
			}
			_, works := u.env.works.Load(j.key)
			if !result.Passed && (works || !j.guessed) {
				return &result, nil
			}
			if !result.Passed {
				u.env.say(fmt.Sprintf("%s exited %d; going on without what it makes", j.run, result.ExitCode))
			}
			u.record.Jobs[j.key] = outcome{Inputs: j.inputs, Commit: u.commit, Passed: result.Passed}
			u.record.changed = true
		}
		if u.record.Jobs[j.key].Passed {
			u.env.works.Store(j.key, true)
		}
	}
	return nil, nil
}

// runJob runs j, and takes what it made into the environment or undoes it.
func (u *updater) runJob(ctx context.Context, j job) (check.Result, error) {
	before := map[string]bool{}
	u.walkTree(func(name string, _ fs.DirEntry) bool {
		before[name] = true
		return true
	})
	u.ran = true
	u.env.say(j.label + ": " + j.run)
	result, err := u.run(ctx, check.Check{Name: j.label, Run: j.run})
	if err != nil {
		return result, err
	}
	var made []string
	u.walkTree(func(name string, _ fs.DirEntry) bool {
		if !before[name] {
			made = append(made, name)
		}
		return before[name]
	})
	if !result.Passed {
		return result, errors.Join(u.sweep(u.root, made), u.restore(ctx, u.root, nil))
	}
	keep, err := u.products(ctx, j, made)
	if err != nil {
		return result, err
	}
	for _, name := range keep {
		u.record.Items[name] = &item{}
	}
	if err := u.sweep(u.root, made); err != nil {
		return result, err
	}
	for name, it := range u.record.Items {
		if err := u.adopt(ctx, j, name, it); err != nil {
			return result, fmt.Errorf("keep %s: %w", name, err)
		}
	}
	return result, nil
}

// products chooses what to keep of the new paths that j made. A file that the
// project commits is never one: a tree that lacks it must be seen to.
func (u *updater) products(ctx context.Context, j job, made []string) (keep []string, err error) {
	var doubtful []string
	for _, name := range made {
		k := kindOf(u.dir, name)
		if k == built && !isBuild(j.key) {
			u.record.Built[shown(filepath.Join(u.dir, name), name)] = true
		}
		switch {
		case k == cache:
		case j.configured, k == dependency:
			keep = append(keep, name)
		case k == litter, k == built && !isBuild(j.key):
		default:
			doubtful = append(doubtful, name)
		}
	}
	if u.env.bare() {
		return append(keep, doubtful...), nil
	}
	for len(doubtful) > 0 {
		asked := make([]string, len(doubtful))
		for i, name := range doubtful {
			asked[i] = shown(filepath.Join(u.dir, name), name)
		}
		answer, err := u.env.checkout.Ignored(ctx, asked)
		if err != nil {
			return nil, err
		}
		ignored := newPathSet(answer)
		keep = slices.AppendSeq(keep, maps.Keys(ignored))
		// A new folder may hold ignored files without being ignored itself.
		doubtful = nil
		for _, name := range asked {
			if dir, ok := strings.CutSuffix(name, "/"); ok && !ignored[dir] {
				doubtful = append(doubtful, children(u.dir, dir)...)
			}
		}
	}
	return keep, nil
}

// adopt records an item as j left it, and stores the originals of what j wrote.
func (u *updater) adopt(ctx context.Context, j job, name string, it *item) error {
	if !reachable(u.root, name) {
		return nil
	}
	found, err := (&scanner{}).scan(u.root, name)
	if err != nil {
		return err
	}
	files := make(map[string]file, len(found))
	var parcels []*parcel
	for key, e := range found {
		switch old := it.Files[key]; {
		case old.To == e, it.tracked[key] && old != file{}:
			files[key] = old
		case copyable(e.Mode) && !it.tracked[key]:
			files[key] = file{From: e, To: e, Made: true}
			to := path.Join(name, key)
			parcels = append(parcels, &parcel{from: filepath.Join(u.dir, to), to: to, mode: e.Mode})
		}
	}
	if len(parcels) == 0 && len(files) == len(it.Files) {
		return nil
	}
	if it.Maker == "" {
		it.Maker = j.key
	}
	it.Files, u.record.changed = files, true
	return u.store(ctx, parcels)
}

// store copies files to the record's store, in place of any older ones.
func (u *updater) store(ctx context.Context, parcels []*parcel) error {
	if err := os.MkdirAll(u.record.store(), 0o700); err != nil {
		return err
	}
	store, err := os.OpenRoot(u.record.store())
	if err != nil {
		return err
	}
	defer store.Close()
	for _, p := range parcels {
		if info, err := store.Lstat(p.to); err == nil && (!info.IsDir() || !p.mode.IsDir()) {
			if err := store.RemoveAll(p.to); err != nil {
				return err
			}
		}
	}
	return transfer{root: store}.run(ctx, parcels)
}

// inFolder returns a command that runs the given one in dir.
func inFolder(dir, command string) string {
	if dir == "." {
		return command
	}
	return "cd " + quote("./"+dir) + " && " + command
}

// quote makes s one word of a shell command.
func quote(s string) string { return proc.Quote([]string{s}) }
