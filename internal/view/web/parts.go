package web

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"ralph/internal/journal"
	"ralph/internal/view"
)

//go:embed templates
var templateFiles embed.FS

// templates are parsed when first needed, so that other commands start sooner.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"clean": view.Clean, "line": view.Phrase, "duration": view.Duration, "cost": view.Cost,
		"words": words, "count": view.Count, "mark": view.Mark,
		"prose":   view.Prose,
		"failing": func(output string) string { return strings.Join(view.Failing(output), "\n") },
		"clock":   func(t time.Time) string { return view.Clock(t, time.Now()) },
	}).ParseFS(templateFiles, "templates/*.html"))
})

// words turns a name such as no_claim into words.
func words(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

// part is a region of the page, named like its template and its element.
type part struct {
	name string
	// stamp differs whenever the drawing would.
	stamp string
	model func() any
}

// drawn is a part as the page receives it.
type drawn struct {
	Stamp string `json:"stamp"`
	HTML  string `json:"html"`
}

// parts returns the regions of the page for the task and the run that a query picks.
func (s *scene) parts(query url.Values) []part {
	var moment int64
	if s.Live {
		moment = s.now.UnixNano()
	}
	stamp := func(more ...any) string { return fmt.Sprint(s.version, more) }
	key, picked := query.Get("task"), query.Has("task")
	run := s.pickRun(query.Get("run"))
	return []part{
		{"summary", stamp(moment), func() any { return s.summary() }},
		{"timeline", stamp(run, s.timelineTick(run)), func() any { return s.timeline(run) }},
		{"proofs", stamp(), func() any { return s.proofs() }},
		{"graph", stamp(), func() any { return s.graph() }},
		{"detail", stamp(picked, key, moment), func() any { return s.detail(key, picked) }},
	}
}

// serveParts answers with the parts whose stamps differ from those in the query.
func (d *Dashboard) serveParts(w http.ResponseWriter, r *http.Request) {
	changed, err := d.draw(r.Context(), r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(changed) // it fails only if the page has gone
}

func (d *Dashboard) draw(ctx context.Context, query url.Values) (map[string]drawn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.source.refresh(ctx); err != nil {
		return nil, err
	}
	changed := map[string]drawn{}
	for _, p := range d.source.scene.parts(query) {
		if query.Get(p.name) == p.stamp {
			continue
		}
		var html strings.Builder
		if err := templates().ExecuteTemplate(&html, p.name, p.model()); err != nil {
			return nil, fmt.Errorf("draw %s: %w", p.name, err)
		}
		changed[p.name] = drawn{p.stamp, html.String()}
	}
	return changed, nil
}

// ref names a task, for a link to it.
type ref struct {
	Key, ID, Title string
	Phase          journal.Phase
	State          string
}

func refTo(t *journal.Task) ref {
	if t.Key == "" {
		return ref{ID: "Start", Title: "Checks before the first task"}
	}
	return ref{t.Key, view.Phrase(t.ID), view.Phrase(t.Title), t.Phase(), view.State(t)}
}
