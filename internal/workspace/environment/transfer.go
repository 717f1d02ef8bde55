package environment

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// maxRelocated is the size of the largest file in which paths are relocated.
const maxRelocated = 1 << 20

// A parcel is one file, link or folder to be copied.
type parcel struct {
	from, to string // from is absolute, and to is below the transfer's root
	mode     fs.FileMode
	relocate bool // the paths in it

	// These are set once it is copied. Both stay zero if it could not be read.
	read, written entry
}

// A transfer copies files to places that are free.
type transfer struct {
	root  *os.Root
	moves relocation
	// latest, unless zero, is the latest modification time that a copy gets.
	latest time.Time
	// progress, unless nil, is told now and then how many parcels are done.
	progress func(done, total int)
}

const progressEvery = 5 * time.Second

func (t transfer) run(ctx context.Context, parcels []*parcel) error {
	slices.SortFunc(parcels, func(a, b *parcel) int { return cmp.Compare(a.to, b.to) })
	byFolder := map[string][]*parcel{}
	var folders []string
	for _, p := range parcels {
		folder := path.Dir(p.to)
		if p.mode.IsDir() {
			folder = p.to
		}
		if byFolder[folder] == nil {
			folders = append(folders, folder)
		}
		byFolder[folder] = append(byFolder[folder], p)
	}

	var done atomic.Int64
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(workers())
	said := time.Now()
	for _, folder := range folders {
		if stopped.Err() != nil {
			break
		}
		if t.progress != nil && time.Since(said) > progressEvery {
			t.progress(int(done.Load()), len(parcels))
			said = time.Now()
		}
		group.Go(func() error {
			dir, err := t.open(folder, byFolder[folder][0])
			if err != nil {
				return err
			}
			defer dir.Close()
			defer done.Add(int64(len(byFolder[folder])))
			return t.fill(stopped, dir, byFolder[folder])
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// open makes and opens a folder, given the first parcel that belongs to it.
func (t transfer) open(folder string, first *parcel) (*os.Root, error) {
	if err := t.root.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	// Another worker may have made it, on the way to a folder within.
	if perm := first.mode.Perm() | 0o700; first.mode.IsDir() && perm != 0o755 {
		if err := t.root.Chmod(folder, perm); err != nil {
			return nil, err
		}
	}
	return t.root.OpenRoot(folder)
}

func (t transfer) fill(ctx context.Context, dir *os.Root, parcels []*parcel) error {
	for _, p := range parcels {
		name := path.Base(p.to)
		err := ctx.Err()
		switch {
		case err != nil:
		case p.mode.IsDir():
			name, p.read = ".", entry{Mode: p.mode}
		case isLink(p.mode):
			err = t.copyLink(dir, name, p)
		default:
			err = t.copyFile(dir, name, p)
		}
		if err != nil {
			return err
		}
		if p.read == (entry{}) {
			continue
		}
		info, err := dir.Lstat(name)
		if err != nil {
			return err
		}
		p.written = entryOf(info, false)
	}
	return nil
}

// unlessUnreadable drops the error of a file that has gone or is not the user's.
func unlessUnreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func (t transfer) copyLink(dir *os.Root, name string, p *parcel) error {
	info, err := os.Lstat(p.from)
	if err != nil {
		return unlessUnreadable(err)
	}
	target, err := os.Readlink(p.from)
	if err != nil {
		return unlessUnreadable(err)
	}
	if p.relocate {
		target = t.moves.link(p.from, target)
	}
	p.read = entryOf(info, true)
	return dir.Symlink(filepath.FromSlash(target), name)
}

func (t transfer) copyFile(dir *os.Root, name string, p *parcel) error {
	src, err := os.OpenFile(p.from, os.O_RDONLY|noWait, 0)
	if err != nil {
		return unlessUnreadable(err)
	}
	defer src.Close()
	info, err := src.Stat()
	if err != nil {
		return err
	}
	if err := t.write(dir, name, src, info, p.relocate && info.Size() <= maxRelocated); err != nil {
		return err
	}
	modified := info.ModTime()
	if !t.latest.IsZero() && modified.After(t.latest) {
		modified = t.latest
	}
	p.read = entryOf(info, true)
	return dir.Chtimes(name, time.Time{}, modified)
}

func (t transfer) write(dir *os.Root, name string, src *os.File, info fs.FileInfo, relocate bool) error {
	if relocate {
		data, err := io.ReadAll(src)
		if err != nil {
			return err
		}
		return dir.WriteFile(name, t.moves.file(data), info.Mode().Perm())
	}
	if clone(src, dir, name) {
		return nil
	}
	dst, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|noWait, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close())
}
