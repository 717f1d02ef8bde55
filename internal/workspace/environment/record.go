package environment

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"ralph/internal/file/atomicfile"
)

// A record is what a Copy knows of its folder. It may lag behind the folder:
// whatever it does not vouch for is removed and brought again.
type record struct {
	// Items are the files and folders that Reset restores. None lies within another.
	Items map[string]*item
	// Caches are the folders that are left to their tools.
	Caches pathSet
	// Jobs are those whose results are in the folder, by key.
	Jobs map[string]outcome
	// Built names what an install was seen to build from tracked files.
	Built pathSet

	path    string
	changed bool
}

// An item is a file or folder of the environment.
type item struct {
	Files map[string]file // by their keys in a listing
	// Maker is the key of the job that made or first changed the item. With
	// none, the item mirrors its source.
	Maker string
	// Over is the digest of the source that it was brought from, or zero.
	Over uint64

	// tracked holds the keys at which the tree has files of its own.
	tracked map[string]bool
}

// written returns the listing of an item that nothing has touched.
func (it *item) written() listing {
	files := make(listing, len(it.Files))
	for key, f := range it.Files {
		if f.To != (entry{}) {
			files[key] = f.To
		}
	}
	return files
}

// A file is one entry of an item.
type file struct {
	// From is the original, and To the copy as it was written.
	From, To entry
	// Made says that the original is in the store and not in the checkout.
	Made bool
}

// An outcome is how a job ended.
type outcome struct {
	Inputs string
	Commit string
	Passed bool
}

// loadRecord reads a record. One that is missing or damaged vouches for nothing.
func loadRecord(path string) *record {
	empty := func() *record {
		return &record{
			Items: map[string]*item{}, Caches: pathSet{}, Jobs: map[string]outcome{}, Built: pathSet{}, path: path,
		}
	}
	f, err := os.Open(path)
	if err != nil {
		return empty()
	}
	defer f.Close()
	r := empty()
	if gob.NewDecoder(bufio.NewReader(f)).Decode(r) != nil {
		return empty()
	}
	// What failed may have failed for want of the network, so each run tries anew.
	maps.DeleteFunc(r.Jobs, func(_ string, o outcome) bool { return !o.Passed })
	return r
}

// store returns the folder with the originals of what jobs have made.
func (r *record) store() string { return r.path + ".made" }

// intactSuffix ends the name of a file that says that every item was last seen as written.
const intactSuffix = ".intact"

// markIntact only saves time, so it may fail.
func (r *record) markIntact(intact bool) {
	if intact {
		_ = os.WriteFile(r.path+intactSuffix, nil, 0o600)
	} else {
		r.takeIntact()
	}
}

// takeIntact removes that mark, and reports whether it was there.
func (r *record) takeIntact() bool { return os.Remove(r.path+intactSuffix) == nil }

func (r *record) save() error {
	if !r.changed {
		return nil
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(r); err != nil {
		return fmt.Errorf("encode environment record: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return fmt.Errorf("record environment: %w", err)
	}
	if err := atomicfile.WriteUnsynced(r.path, data.Bytes(), 0o600); err != nil {
		return fmt.Errorf("record environment: %w", err)
	}
	r.changed = false
	return nil
}

// forget drops the jobs that match, so that restoring undoes what they made.
func (r *record) forget(match func(key string) bool) (some bool) {
	for key := range r.Jobs {
		if match(key) {
			delete(r.Jobs, key)
			some = true
		}
	}
	for _, it := range r.Items {
		if it.Maker != "" && match(it.Maker) {
			it.Maker, some = "", true
		}
	}
	r.changed = r.changed || some
	return some
}

func everyJob(string) bool { return true }
