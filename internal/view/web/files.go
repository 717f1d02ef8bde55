package web

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"ralph/internal/journal"
	"ralph/internal/view"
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
		_ = d.source.refresh(r.Context()) // serveParts reports a journal that cannot be read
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
	f, kind, err := view.OpenImage(d.dir, st.Result.Evidence[i])
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer f.Close()
	w.Header().Set("Content-Type", kind)
	http.ServeContent(w, r, "", time.Time{}, f)
}
