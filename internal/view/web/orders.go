package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"ralph/internal/journal"
	"ralph/internal/view"
)

// button offers an order. The page's script asks for the rest in a dialog.
type button struct {
	view.Offer
	Plan, ID string
	// Question is what the task asked, if it did.
	Question string
}

// buttons returns the orders that suit a task.
func (s *scene) buttons(t *journal.Task) []button {
	var all []button
	for _, offer := range view.Offers(s.Plan, t) {
		all = append(all, button{offer, s.Plan.Path, t.ID, view.Prose(t.Question)})
	}
	return all
}

// runButtons returns the orders that are about no task.
func (s *scene) runButtons() []button {
	var all []button
	if s.Plan.Unfinished() > 0 {
		all = append(all, button{Offer: view.Tell, Plan: s.Plan.Path})
	}
	if s.Live {
		all = append(all, button{Offer: view.Stop, Plan: s.Plan.Path})
	}
	return all
}

// maxOrder leaves room for the longest text with every character escaped.
const maxOrder = 8 * view.MaxOrderText

// serveOrder gives an order, and answers in plain text with what came of it.
func (d *Dashboard) serveOrder(w http.ResponseWriter, r *http.Request) {
	var o view.Order
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxOrder)).Decode(&o); err != nil {
		http.Error(w, "read the order: "+err.Error(), http.StatusBadRequest)
		return
	}
	if err := o.Vet(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// One at a time, and to its end even if the page is closed meanwhile.
	d.ordering.Lock()
	defer d.ordering.Unlock()
	said, err := d.give(context.WithoutCancel(r.Context()), o)
	if err != nil {
		http.Error(w, view.Clean(err.Error()), http.StatusConflict)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, view.Clean(said)) // it fails only if the page has gone
}

func (d *Dashboard) give(ctx context.Context, o view.Order) (string, error) {
	shown, err := d.shown(ctx)
	if err != nil {
		return "", err
	}
	if o.Plan != shown {
		return "", fmt.Errorf("the dashboard now shows %s, not %s; look again before you give the order", shown, o.Plan)
	}
	return d.send(ctx, o)
}

// shown returns the path of the plan that the page would now show.
func (d *Dashboard) shown(ctx context.Context) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.source.refresh(ctx); err != nil {
		return "", err
	}
	return d.source.scene.Plan.Path, nil
}
