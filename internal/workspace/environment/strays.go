package environment

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// The bounds on what Strays lists.
const (
	maxStrays       = 20
	maxStraysInEach = 5
)

// Strays returns some of the ignored files that a step has written, changed or
// removed since Reset, given the ignored paths in the folder. Caches and litter
// do not count, and a folder that a tool filled is named as a whole.
//
// If the environment is intact, the next Reset need not look at each file again.
func (c *Copy) Strays(ignored []string) []string {
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	var strays []string
	intact := len(c.record.Items) > 0
	for name, it := range c.record.Items {
		found, err := (&scanner{}).scan(root, name)
		if err == nil {
			strays = append(strays, changedIn(name, it, found)...)
		}
		intact = intact && err == nil && maps.Equal(found, it.written())
	}
	c.record.markIntact(intact)
	for _, name := range ignored {
		strays = append(strays, c.added(root, strings.TrimSuffix(name, "/"))...)
	}
	slices.Sort(strays)
	strays = slices.Compact(strays)
	return strays[:min(len(strays), maxStrays)]
}

func changedIn(name string, it *item, found listing) []string {
	changed := map[string]bool{}
	for key, e := range found {
		if !e.Mode.IsDir() && it.Files[key].To != e && !it.tracked[key] {
			changed[path.Join(name, key)] = true
		}
	}
	for key, f := range it.Files {
		if _, present := found[key]; !present && f.To.Stamp != 0 {
			changed[path.Join(name, key)] = true
		}
	}
	names := slices.Sorted(maps.Keys(changed))
	if len(names) > maxStraysInEach {
		return append(names[:maxStraysInEach-1], name+"/")
	}
	return names
}

// added lists the files at an ignored path that are not environment.
func (c *Copy) added(root *os.Root, top string) (names []string) {
	if info, err := root.Lstat(top); err == nil && isLink(info.Mode()) && !c.Has(top) {
		return []string{top}
	}
	_ = fs.WalkDir(root.FS(), top, func(name string, d fs.DirEntry, err error) error {
		if err != nil || len(names) == maxStraysInEach {
			return fs.SkipAll
		}
		switch k := kindOf(c.dir, name); {
		case c.Has(name), c.env.own.holds(name), k == cache, k == litter:
		case !d.IsDir():
			names = append(names, name)
		case k == plain:
			return nil
		default:
			names = append(names, name+"/")
		}
		if d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return names
}
