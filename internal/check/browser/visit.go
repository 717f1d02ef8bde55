package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"ralph/internal/file/atomicfile"
)

const (
	viewWidth, viewHeight = 1280, 800
	// maxHeight keeps a screenshot within what a model's API accepts.
	maxHeight = 7000

	// DefaultTimeout is the time that one action may take.
	DefaultTimeout = 15 * time.Second
	// loadLimit is generous: a development server compiles on the first request.
	loadLimit = time.Minute
)

// quiet stops chromedp from logging, over Ralph's own output, the events of a
// browser newer than itself.
var quiet = []chromedp.ContextOption{chromedp.WithErrorf(func(string, ...any) {})}

// Options describe a visit.
type Options struct {
	URL     string // http:// is assumed
	Browser string // for [Find]
	Actions []Action
	// Screenshot, if set, is where to save the page as the visit leaves it,
	// even after a failed action.
	Screenshot string
	Timeout    time.Duration // for each action; zero means [DefaultTimeout]
	Hold       *os.File      // as in proc.Cmd
}

// Visit loads a page and performs the actions in order, up to the first that
// fails. What is wrong with the page is in the report; an error means that the
// page could not be judged. The browser has ended when Visit returns.
func Visit(ctx context.Context, o Options) (Report, error) {
	address, err := parseURL(o.URL)
	if err != nil {
		return Report{}, err
	}
	path, err := Find(o.Browser)
	if err != nil {
		return Report{}, err
	}
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	// A deadline on the first command would end the browser along with it.
	slow := time.AfterFunc(loadLimit, func() { abort(fmt.Errorf("%s did not answer within %v", path, loadLimit)) })
	defer slow.Stop()
	tab, stop, err := launch(running, path, o.Hold)
	if err != nil {
		return Report{}, fmt.Errorf("start browser: %w", err)
	}
	defer stop()

	w, err := watch(tab, address)
	if err == nil {
		err = chromedp.Do(tab, chromedp.EmulateViewport(viewWidth, viewHeight))
	}
	slow.Stop()
	if err == nil {
		err = w.visit(address, o)
	}
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	if err = cmp.Or(context.Cause(tab), err); err != nil {
		return Report{}, fmt.Errorf("run browser: %w", err)
	}
	var report Report
	w.update(func(r *Report) { report, *r = *r, Report{} }) // late events must not touch it
	return report, nil
}

func parseURL(raw string) (*url.URL, error) {
	text := strings.TrimSpace(raw)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err == nil && (u.Scheme == "file" || u.Hostname() != "" && slices.Contains([]string{"http", "https"}, u.Scheme)) {
		return u, nil
	}
	return nil, fmt.Errorf("%q is not a page's address; write it like http://localhost:3000/", raw)
}

func (w *watcher) visit(address *url.URL, o Options) error {
	loaded := w.try("load "+address.Redacted(), loadLimit, func(ctx context.Context) error {
		return chromedp.Do(ctx, chromedp.Navigate(address.String()))
	})
	if !loaded {
		return nil // a picture of the browser's error page is no evidence
	}
	w.settle() // a page's buttons may be drawn before they work
	timeout := cmp.Or(o.Timeout, DefaultTimeout)
	for _, a := range o.Actions {
		if a.do == nil {
			if err := w.save(a.screenshot, timeout); err != nil {
				return err
			}
			continue
		}
		if !w.try(a.name, timeout, a.do) {
			break
		}
		w.settle()
	}
	w.try("read the page", max(timeout, DefaultTimeout), func(ctx context.Context) error {
		title, err := chromedp.Run(ctx, chromedp.Title())
		w.update(func(r *Report) { r.Title = line(title) })
		return err
	})
	if o.Screenshot == "" {
		return nil
	}
	return w.save(o.Screenshot, timeout)
}

// try records a fault, and returns false, if do fails or runs out of time.
func (w *watcher) try(name string, timeout time.Duration, do func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(w.tab, timeout)
	defer cancel()
	err := do(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("gave up after %v", timeout)
	}
	if err != nil {
		w.update(func(r *Report) { r.fault(name + ": " + err.Error()) })
	}
	return err == nil
}

func (w *watcher) save(path string, timeout time.Duration) error {
	var png []byte
	if !w.try("take a screenshot", max(timeout, DefaultTimeout), func(ctx context.Context) (err error) {
		png, err = capture(ctx)
		return err
	}) {
		return nil
	}
	if err := atomicfile.Write(path, png, 0o600); err != nil {
		return err
	}
	w.update(func(r *Report) { r.Screenshots = append(r.Screenshots, path) })
	return nil
}

// capture returns a PNG of the page from its top, as far down as maxHeight.
func capture(ctx context.Context) ([]byte, error) {
	height, err := chromedp.Run(ctx, chromedp.Evaluate[float64]("document.documentElement?.scrollHeight ?? 0"))
	if err != nil {
		return nil, err
	}
	shot, err := chromedp.Call(ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{
		CaptureBeyondViewport: new(true),
		Clip:                  &page.Viewport{Width: viewWidth, Height: min(max(height, viewHeight), maxHeight), Scale: 1},
	})
	return shot.Data, err
}
