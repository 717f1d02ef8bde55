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
	"time"
)

// A Copy is the environment in one folder. It is not safe for concurrent use.
type Copy struct {
	env    *Environment
	dir    string
	moves  relocation
	record *record
	finder *manifestFinder
	// current is the commit for which Update has nothing to do, if one is known.
	current string
	// vars is what Vars returns.
	vars []string
}

// Has reports whether a path is, or lies in, something that was brought,
// installed or built.
func (c *Copy) Has(name string) bool {
	name = strings.TrimSuffix(name, "/")
	if top, it, ok := enclosing(c.record.Items, name); ok {
		return !it.tracked[keyOf(top, name)]
	}
	return c.record.Caches.holds(name)
}

// keyOf returns the key of name in the listing of top.
func keyOf(top, name string) string {
	if name == top {
		return "."
	}
	return name[len(top)+1:]
}

// Reset leaves the folder with its tracked files and the environment, and with
// nothing that a step added or changed, caches aside. untracked must list every
// untracked path, as `git ls-files --others --directory` does: any other file
// counts as tracked, and is left alone. Reset starts no process.
func (c *Copy) Reset(ctx context.Context, untracked []string) error {
	if len(untracked)+len(c.env.sources)+len(c.env.caches)+len(c.record.Items)+len(c.record.Caches) == 0 {
		return nil
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return fmt.Errorf("reset environment: %w", err)
	}
	defer root.Close()

	if err := c.followUser(); err != nil {
		return err
	}
	if err := c.sweep(root, untracked); err != nil {
		return fmt.Errorf("remove untracked files: %w", err)
	}
	if err := c.restore(ctx, root, newPathSet(untracked)); err != nil {
		return err
	}
	if err := c.seed(ctx, root); err != nil {
		return err
	}
	return c.record.save()
}

// followUser notes what the user has added and changed. A single file is looked
// at each time; a folder only once a run, since it may be in mid-install.
func (c *Copy) followUser() error {
	for name, src := range c.env.sources {
		if files, _ := src.listing(); !files["."].Mode.IsDir() {
			if err := src.rescan(&scanner{}); err != nil {
				return fmt.Errorf("read %s: %w", name, err)
			}
		}
	}
	above := parents(maps.Keys(c.env.sources))
	for name, it := range c.record.Items {
		var sum uint64
		top, src, brought := enclosing(c.env.sources, name)
		if brought {
			_, sum = src.listing()
		}
		overlaps := above[name] || brought && top != name
		if it.Maker != "" && (it.Over != sum || overlaps) {
			c.record.forget(everyJob)
			c.current = ""
		}
		if overlaps {
			delete(c.record.Items, name)
		}
	}
	for name := range c.env.sources {
		if c.record.Items[name] == nil {
			c.record.Items[name] = &item{}
		}
	}
	return nil
}

// sweep removes the untracked paths that are not environment.
func (c *Copy) sweep(root *os.Root, untracked []string) error {
	above := parents(maps.Keys(c.record.Items))
	maps.Copy(above, parents(maps.Keys(c.record.Caches)))
	for queue := slices.Clone(untracked); len(queue) > 0; queue = queue[1:] {
		name := strings.TrimSuffix(queue[0], "/")
		if _, _, isItem := enclosing(c.record.Items, name); isItem {
			continue
		}
		info, err := root.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		switch {
		case !isLink(info.Mode()) && c.keepsCache(name):
		case info.IsDir() && above[name]:
			children, err := readDir(root, name)
			if err != nil {
				return err
			}
			for _, child := range children {
				queue = append(queue, name+"/"+child.Name())
			}
		default:
			if err := removeAll(root, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepsCache reports whether name is a cache to keep, and records one that a
// tool has begun here. One that has yet to be seeded is not kept.
func (c *Copy) keepsCache(name string) bool {
	if c.record.Caches.holds(name) {
		return true
	}
	if c.env.caches[name] != "" || kindOf(c.dir, name) != cache {
		return false
	}
	c.record.Caches[name], c.record.changed = true, true
	return true
}

// seed copies each cache that the folder has never had.
func (c *Copy) seed(ctx context.Context, root *os.Root) error {
	for name, from := range c.env.caches {
		if c.record.Caches[name] || !reachable(root, name) {
			continue
		}
		if !exists(c.dir, name) {
			if err := c.seedOne(ctx, root, name, from); err != nil {
				return fmt.Errorf("bring %s: %w", name, err)
			}
		}
		c.record.Caches[name], c.record.changed = true, true
	}
	return nil
}

func (c *Copy) seedOne(ctx context.Context, root *os.Root, name, from string) error {
	files, err := (&scanner{}).scanPath(from)
	if err != nil {
		return err
	}
	isCargo := isCargoTarget(from)
	var parcels []*parcel
	for key, e := range files {
		stale := isCargo && ofOwnCrates(key, e.Mode)
		if copyable(e.Mode) && !stale {
			parcels = append(parcels, &parcel{
				from: filepath.Join(from, key), to: path.Join(name, key), mode: e.Mode, relocate: isLink(e.Mode),
			})
		}
	}
	t := c.transfer(root, name, len(parcels))
	t.latest = c.beforeTree()
	return t.run(ctx, parcels)
}

// ofOwnCrates reports whether a file in Cargo's target is a finished program, or
// the compiler's state for the project's own crates. Both are stale in a copy.
func ofOwnCrates(key string, mode fs.FileMode) bool {
	isProgram := mode.IsRegular() && mode&0o100 != 0 && strings.Count(key, "/") == 1
	return isProgram || strings.Contains(key, "/incremental/")
}

// worthSaying is the number of files from which a transfer is announced.
const worthSaying = 1000

func (c *Copy) transfer(root *os.Root, name string, files int) transfer {
	if files >= worthSaying {
		c.env.say(fmt.Sprintf("bringing %s (%d files)", name, files))
	}
	return transfer{root: root, moves: c.moves, progress: func(done, total int) {
		c.env.say(fmt.Sprintf("bringing %s: %d of %d files", name, done, total))
	}}
}

// beforeTree returns a time before that of every tracked file. Build tools go by
// times, and must not take anything of the checkout's as built from this tree.
func (c *Copy) beforeTree() time.Time {
	oldest := time.Now()
	c.walkTree(func(_ string, d fs.DirEntry) bool {
		if info, err := d.Info(); err == nil && !d.IsDir() && info.ModTime().Before(oldest) {
			oldest = info.ModTime()
		}
		return true
	})
	return oldest.Add(-coarsestClock)
}

// walkTree visits what is in the folder and is not environment. visit says
// whether to enter a folder.
func (c *Copy) walkTree(visit func(name string, d fs.DirEntry) bool) {
	walk(c.dir, func(name string, d fs.DirEntry) bool {
		return c.record.Items[name] == nil && !c.record.Caches[name] && visit(name, d)
	})
}

// walk visits what can be read below dir, apart from git's own files. visit says
// whether to enter a folder.
func walk(dir string, visit func(name string, d fs.DirEntry) bool) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil
		}
		if enter := d.Name() != ".git" && visit(name, d); d.IsDir() && !enter {
			return fs.SkipDir
		}
		return nil
	})
}

// reachable reports whether no file or link stands where a folder above name
// should be.
func reachable(root *os.Root, name string) bool {
	for dir := range lineage(path.Dir(name)) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return false
		}
	}
	return true
}
