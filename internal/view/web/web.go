// Package web serves the dashboard: a page that draws a checkout's journal,
// follows it as it grows, and gives orders.
//
// The page is an empty frame. Its script asks once a second for the parts that
// have changed, which are drawn here by html/template, so no text of a user's
// or an agent's is ever assembled into markup in the browser.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/suggest"
	"ralph/internal/view"
)

//go:embed static
var static embed.FS

// policy lets the page load its own files and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Dashboard is the handler of the page and of all that it loads.
type Dashboard struct {
	dir    journal.Dir
	token  string
	routes *http.ServeMux

	mu     sync.Mutex
	source source

	ordering sync.Mutex
	send     view.Send
}

// Project is what the dashboard reads besides the journal.
type Project interface {
	// Current returns the plan as it now is. While that fails, the dashboard
	// shows the plan that it last had, or else the one that the newest run recorded.
	Current(ctx context.Context) (*plan.Plan, error)
	// Reinstated returns journal.PlanRead's Reinstated for that plan.
	Reinstated(ctx context.Context, p *plan.Plan) ([]string, error)
	// Moved returns view.Standing's Moved.
	Moved(ctx context.Context, s view.Standing) (map[string]string, error)
}

// New returns the dashboard of the journal in dir, which need not exist yet.
func New(dir journal.Dir, at suggest.Place, project Project, send view.Send) *Dashboard {
	d := &Dashboard{
		dir: dir, token: rand.Text(), routes: http.NewServeMux(), send: send,
		source: source{reader: journal.Reader{Dir: dir}, at: at, project: project},
	}
	root := "GET /" + d.token + "/"
	d.routes.HandleFunc(root+"{$}", serveStatic)
	d.routes.HandleFunc(root+"static/{name}", serveStatic)
	d.routes.HandleFunc(root+"parts", d.serveParts)
	d.routes.HandleFunc(root+"steps/{step}/diff", d.serveDiff)
	d.routes.HandleFunc(root+"steps/{step}/activity", d.serveActivity)
	d.routes.HandleFunc(root+"steps/{step}/files/{name}", d.serveStepFile)
	d.routes.HandleFunc(root+"steps/{step}/evidence/{index}", d.serveEvidence)
	d.routes.Handle("POST /"+d.token+"/orders", http.NewCrossOriginProtection().Handler(http.HandlerFunc(d.serveOrder)))
	return d
}

// Serve answers on a loopback port until ctx ends; port 0 picks a free one. It
// passes the page's address to ready as soon as that can be opened.
func (d *Dashboard) Serve(ctx context.Context, port int, ready func(address string)) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("start dashboard: %w; name another port, or use --port 0 to pick a free one", err)
	}
	server := &http.Server{Handler: d, ReadHeaderTimeout: 10 * time.Second}
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	ready(fmt.Sprintf("http://%s/%s/", listener.Addr(), d.token))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve dashboard: %w", err)
	}
	return nil
}

// ServeHTTP answers a request that names this machine and carries the token.
func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")

	token, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !loopback(r.Host):
		http.Error(w, "This dashboard answers only at 127.0.0.1 and localhost.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(token), []byte(d.token)) != 1:
		http.Error(w, "Open the whole address that 'ralph web' printed.", http.StatusForbidden)
	default:
		d.routes.ServeHTTP(w, r)
	}
}

// loopback reports whether a Host header names this machine. Any other name
// may be a site's own, made to resolve here. The port is free, for tunnels.
func loopback(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	return name == "127.0.0.1" || name == "localhost" || name == "::1"
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, static, "static/"+cmp.Or(r.PathValue("name"), "index.html"))
}
