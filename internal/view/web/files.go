package web

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/journal"
)

// rawFiles are the files of a step that the page links to as plain text.
var rawFiles = []string{journal.PromptFile, journal.OutputFile, journal.DiffFile}

// keptFiles returns the raw files that a step has.
func keptFiles(dir journal.Dir, step int) []string {
	return slices.DeleteFunc(slices.Clone(rawFiles), func(name string) bool {
		_, err := os.Stat(dir.StepFile(step, name))
		return err != nil
	})
}

// step returns a copy of the step that a request names, or answers that there is none.
func (d *Dashboard) step(w http.ResponseWriter, r *http.Request) (journal.Step, bool) {
	id, _ := strconv.Atoi(r.PathValue("step")) // no step has the ID 0
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.source.scene.steps[id] == nil {
		_ = d.source.refresh() // serveParts reports a journal that cannot be read
	}
	if st := d.source.scene.steps[id]; st != nil {
		return *st, true
	}
	http.NotFound(w, r)
	return journal.Step{}, false
}

func (d *Dashboard) serveDiff(w http.ResponseWriter, r *http.Request) {
	st, ok := d.step(w, r)
	if !ok {
		return
	}
	f, err := os.Open(d.dir.StepFile(st.ID, journal.DiffFile))
	if errors.Is(err, fs.ErrNotExist) {
		serveFragment(w, "no-diff", nil)
		return
	}
	var patch []byte
	if err == nil {
		defer f.Close()
		patch, err = io.ReadAll(io.LimitReader(f, maxDiffBytes+1))
	}
	if err != nil {
		http.Error(w, "read diff: "+err.Error(), http.StatusInternalServerError)
		return
	}
	m := parseDiff(string(patch))
	m.Step = st.ID
	serveFragment(w, "diff", m)
}

func (d *Dashboard) serveActivity(w http.ResponseWriter, r *http.Request) {
	if st, ok := d.step(w, r); ok {
		f := newFeed(d.dir, st.ID, pastLines)
		f.poll()
		serveFragment(w, "feed", f)
	}
}

func serveFragment(w http.ResponseWriter, name string, model any) {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name, model); err != nil {
		http.Error(w, "draw "+name+": "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = html.WriteTo(w)
}

func (d *Dashboard) serveStepFile(w http.ResponseWriter, r *http.Request) {
	st, ok := d.step(w, r)
	if !ok {
		return
	}
	name := r.PathValue("name")
	if !slices.Contains(rawFiles, name) {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	http.ServeFile(w, r, d.dir.StepFile(st.ID, name))
}

func (d *Dashboard) serveEvidence(w http.ResponseWriter, r *http.Request) {
	st, ok := d.step(w, r)
	if !ok {
		return
	}
	i, err := strconv.Atoi(r.PathValue("index"))
	if err != nil || i < 0 || i >= len(st.Result.Evidence) {
		http.NotFound(w, r)
		return
	}
	f, kind, err := openImage(d.dir, st.Result.Evidence[i])
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer f.Close()
	w.Header().Set("Content-Type", kind)
	http.ServeContent(w, r, "", time.Time{}, f)
}

var errNoImage = errors.New("not an image")

// openImage opens a bitmap that lies under the evidence folder, and returns its
// media type. Agents write there, so neither a link nor a name is believed.
func openImage(dir journal.Dir, path string) (*os.File, string, error) {
	name, err := filepath.Rel(dir.Evidence(), path)
	if err != nil {
		return nil, "", err
	}
	root, err := os.OpenRoot(dir.Evidence())
	if err != nil {
		return nil, "", err
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() { // opening a pipe would block
		return nil, "", errNoImage
	}
	f, err := root.Open(name)
	if err != nil {
		return nil, "", err
	}
	head := make([]byte, 512)
	n, _ := f.ReadAt(head, 0) // a short file is judged by what there is
	kind := http.DetectContentType(head[:n])
	if !strings.HasPrefix(kind, "image/") {
		return nil, "", errors.Join(errNoImage, f.Close())
	}
	return f, kind, nil
}
