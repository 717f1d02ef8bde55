package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// A page has settled after quietTime without requests. One that polls never
// does, and is given settleLimit.
const (
	quietTime   = 400 * time.Millisecond
	settleLimit = 5 * time.Second
)

// A watcher turns a tab's events into a report.
type watcher struct {
	tab context.Context

	mu       sync.Mutex
	report   Report
	hosts    map[string]bool // that have served the page itself
	pending  map[network.RequestID]*network.EventRequestWillBeSent
	lastBusy time.Time
}

func watch(tab context.Context, address *url.URL) (*watcher, error) {
	w := &watcher{
		tab:     tab,
		report:  Report{URL: address.Redacted()},
		hosts:   map[string]bool{address.Host: true},
		pending: map[network.RequestID]*network.EventRequestWillBeSent{},
	}
	if err := chromedp.Listen(tab, w.event); err != nil {
		return nil, err
	}
	console := chromedp.Console(tab)
	go func() {
		for m, err := range console {
			if err == nil {
				w.update(func(r *Report) { judgeMessage(r, m) })
			}
		}
	}()
	return w, nil
}

func (w *watcher) update(change func(*Report)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.report)
}

func judgeMessage(r *Report, m chromedp.ConsoleMessage) {
	text := m.Text
	if m.URL != "" {
		text += fmt.Sprintf(" (%s:%d)", m.URL, m.Line+1)
	}
	switch {
	case m.IsException():
		r.fault("page error: " + text)
	case m.Type != chromedp.ConsoleError || m.Source == "network": // judged by its request
	case m.Source != "" || strings.HasPrefix(m.Text, "Warning:"):
		// The browser's own complaints, and React's advice to developers.
		r.warn("console: " + text)
	default:
		// Frameworks catch a failed render and only log it.
		r.fault("console error: " + text)
	}
}

func (w *watcher) event(event any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Type != network.ResourceTypeEventSource { // it never finishes
			w.pending[e.RequestID] = e
			w.lastBusy = time.Now()
		}
	case *network.EventResponseReceived:
		if status := int(e.Response.Status); status >= http.StatusBadRequest {
			w.failed(e.RequestID, status, fmt.Sprintf("%d %s", status, http.StatusText(status)))
			w.finished(e.RequestID)
		}
	case *network.EventLoadingFailed:
		if !e.Canceled {
			w.failed(e.RequestID, 0, e.ErrorText)
		}
		w.finished(e.RequestID)
	case *network.EventLoadingFinished:
		w.finished(e.RequestID)
	case *page.EventFrameNavigated:
		if u, err := url.Parse(e.Frame.URL); err == nil && e.Frame.ParentID == "" {
			w.hosts[u.Host] = true
		}
	case *page.EventJavascriptDialogOpening:
		// An open dialog stops the page. Answering here would stop the events.
		go func() {
			_, _ = chromedp.Call(w.tab, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}()
	}
}

func (w *watcher) finished(id network.RequestID) {
	delete(w.pending, id)
	w.lastBusy = time.Now()
}

// failed judges a request that got an error status, or with status 0 no answer.
func (w *watcher) failed(id network.RequestID, status int, reason string) {
	sent, ok := w.pending[id]
	if !ok {
		return
	}
	u, err := url.Parse(sent.Request.URL)
	if err != nil || strings.HasPrefix(path.Base(u.Path), "favicon") {
		return
	}
	text := fmt.Sprintf("request failed: %s %s: %s", sent.Request.Method, u.Redacted(), reason)
	// A script may expect a refusal, as when it asks who is logged in. Icons
	// under other names come as "other".
	byScript := sent.Type == network.ResourceTypeFetch || sent.Type == network.ResourceTypeXHR
	harmless := byScript && status/100 == 4 || sent.Type == network.ResourceTypeOther
	if w.hosts[u.Host] && !harmless {
		w.report.fault(text)
	} else {
		w.report.warn(text)
	}
}

// settle gives the page time to fetch, draw and fail.
func (w *watcher) settle() {
	start := time.Now()
	for w.tab.Err() == nil && time.Since(start) < settleLimit {
		w.mu.Lock()
		idle := len(w.pending) == 0 && time.Since(w.lastBusy) >= quietTime
		w.mu.Unlock()
		if idle && time.Since(start) >= quietTime {
			return
		}
		time.Sleep(quietTime / 10)
	}
}
