package environment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// errMoved reports that an original is no longer as it was listed.
var errMoved = errors.New("its files keep changing; try again when whatever writes them has finished")

// A restorer makes the items in a folder what the record says they should be.
type restorer struct {
	*Copy
	root *os.Root
	// untracked is nil when the tracked files are as they were the last time.
	untracked  pathSet
	beforeTree func() time.Time
	// intact says that the items were last seen as they were written.
	intact bool
}

// restore puts every item right.
func (c *Copy) restore(ctx context.Context, root *os.Root, untracked pathSet) error {
	r := restorer{c, root, untracked, sync.OnceValue(c.beforeTree), c.record.takeIntact()}
	for attempt := 1; ; attempt++ {
		name, err := r.all(ctx)
		if err == nil {
			return nil
		}
		if !errors.Is(err, errMoved) || attempt == 3 {
			return fmt.Errorf("bring %s: %w", name, err)
		}
		// Old and new files must not be mixed, so the whole item starts afresh.
		if c.record.Items[name].Maker != "" {
			c.record.forget(everyJob)
			c.current = ""
		}
		if src := c.env.sources[name]; src != nil {
			if err := src.rescan(&scanner{}); err != nil {
				return fmt.Errorf("read %s: %w", name, err)
			}
		}
		r.untracked, r.intact = nil, false
	}
}

// all restores each item, and returns the name of the last that failed.
func (r restorer) all(ctx context.Context) (failed string, err error) {
	for _, name := range slices.Sorted(maps.Keys(r.record.Items)) {
		switch itemErr := r.item(ctx, name, r.record.Items[name]); {
		case errors.Is(itemErr, errMoved):
			failed, err = name, itemErr
		case itemErr != nil:
			return name, itemErr
		}
	}
	return failed, err
}

func (r restorer) item(ctx context.Context, name string, it *item) error {
	if !reachable(r.root, name) {
		return nil
	}
	found, err := r.look(name, it)
	if err != nil {
		return err
	}
	if r.untracked != nil {
		it.tracked = r.trackedIn(name, found)
	}
	src := r.env.sources[name]
	if it.Maker == "" {
		if err := r.mirror(name, it, src); err != nil {
			return err
		}
	}
	if err := r.prune(name, it, found); err != nil {
		return err
	}
	if it.Maker == "" && src == nil {
		delete(r.record.Items, name)
		r.record.changed = true
		return nil
	}
	return r.refill(ctx, name, it, src, found)
}

// look lists what is at the place of an item.
func (r restorer) look(name string, it *item) (listing, error) {
	if r.intact && r.untracked.holds(name) && it.Files["."].To.Mode.IsDir() {
		return it.written(), nil
	}
	return (&scanner{}).scan(r.root, name)
}

// trackedIn returns the keys of what was found at name and belongs to the tree.
func (r restorer) trackedIn(name string, found listing) map[string]bool {
	if len(found) == 0 || r.untracked.holds(name) {
		return nil
	}
	for dir := range lineage(path.Dir(name)) {
		if exists(r.dir, dir, ".git") {
			return nil // git lists nothing in a submodule
		}
	}
	tracked := map[string]bool{}
	for key := range found {
		if !r.untracked.holds(path.Join(name, key)) {
			tracked[key] = true
		}
	}
	return tracked
}

// mirror makes the item call for the files of its source, which may be nil.
func (r restorer) mirror(name string, it *item, src *source) error {
	var want listing
	var sum uint64
	if src != nil {
		want, sum = src.listing()
	}
	same := it.Over == sum && len(it.Files) == len(want)
	for key, f := range it.Files {
		same = same && !f.Made && f.From == want[key]
	}
	if same {
		return nil
	}
	files := make(map[string]file, len(want))
	for key, e := range want {
		files[key] = file{From: e}
		if old := it.Files[key]; old.From == e && !old.Made {
			files[key] = old
		}
	}
	it.Files, it.Over, r.record.changed = files, sum, true
	return os.RemoveAll(filepath.Join(r.record.store(), name))
}

// prune removes, from the folder and from found, all that is not as it was written.
func (r restorer) prune(name string, it *item, found listing) error {
	var wrong []string
	for key, e := range found {
		if it.Files[key].To != e && !it.tracked[key] {
			wrong = append(wrong, key)
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	slices.Sort(wrong)
	if slices.Contains(wrong, ".") {
		clear(found)
		return removeAll(r.root, name)
	}
	gone := pathSet{}
	for _, key := range wrong {
		if gone.holds(key) {
			continue
		}
		gone[key] = true
		if err := removeAll(r.root, path.Join(name, key)); err != nil {
			return err
		}
	}
	maps.DeleteFunc(found, func(key string, _ entry) bool { return gone.holds(key) })
	return nil
}

// refill copies the item's files that were not found.
func (r restorer) refill(ctx context.Context, name string, it *item, src *source, found listing) error {
	var parcels []*parcel
	for key, f := range it.Files {
		if _, present := found[key]; present || it.shadowed(key, found) {
			continue
		}
		p := &parcel{from: filepath.Join(r.record.store(), name, key), to: path.Join(name, key), mode: f.From.Mode}
		if !f.Made {
			p.from = filepath.Join(src.from, key)
			p.relocate = src.kind != dependency || isLink(p.mode) || namesItsPlace(p.to)
		}
		parcels = append(parcels, p)
	}
	if len(parcels) == 0 {
		return nil
	}
	t := r.transfer(r.root, name, len(parcels))
	if src != nil && src.kind != dependency && it.Maker == "" {
		t.latest = r.beforeTree()
	}
	if err := t.run(ctx, parcels); err != nil {
		return err
	}
	var moved error
	for _, p := range parcels {
		key := keyOf(name, p.to)
		f := it.Files[key]
		unread := p.read == entry{}
		switch {
		case unread && !f.Made && exists(p.from): // the user cannot read it either
			continue
		case unread, p.read != f.From && !f.Made && src.kind == dependency:
			moved = errMoved
		}
		f.To = p.written
		it.Files[key], r.record.changed = f, true
	}
	return moved
}

// shadowed reports whether the tree has a file or link where a folder above key
// should be.
func (it *item) shadowed(key string, found listing) bool {
	if len(it.tracked) == 0 {
		return false
	}
	for dir := range lineage(path.Dir(key)) {
		if it.tracked[dir] && !found[dir].Mode.IsDir() {
			return true
		}
	}
	return it.tracked["."] && !found["."].Mode.IsDir()
}
