package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/view"
)

func TestAccess(t *testing.T) {
	f := newFixture(t, task("A"))
	root := "/" + f.board.token + "/"
	for _, c := range []struct {
		method, host, path string
		want               int
	}{
		{"GET", "127.0.0.1:8080", root, 200},
		{"GET", "LOCALHOST:9", root + "parts", 200},
		{"GET", "[::1]:8080", root + "static/page.js", 200},
		{"GET", "localhost", strings.TrimSuffix(root, "/"), 307},
		{"GET", "example.com", root, 403},
		{"GET", "localhost.example.com:8080", root + "parts", 403},
		{"GET", "127.0.0.1.example.com", root, 403},
		{"GET", "", root, 403},
		{"GET", "localhost", "/", 403},
		{"GET", "localhost", "/parts", 403},
		{"GET", "localhost", "/static/page.js", 403},
		{"GET", "localhost", strings.ToLower(root), 403},
		{"POST", "localhost", root + "parts", 405},
		{"DELETE", "localhost", root, 405},
	} {
		w := f.request(c.method, c.host, c.path)
		if w.Code != c.want {
			t.Errorf("%s %s%s = %d, want %d", c.method, c.host, c.path, w.Code, c.want)
		}
		if c.want == http.StatusForbidden {
			hides(t, w.Body.String(), f.board.token)
		}
		shows(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';")
	}
	if _, err := os.Stat(string(f.dir)); err == nil {
		t.Error("the dashboard made the journal's folder")
	}
}

func TestServe(t *testing.T) {
	f := newFixture(t, task("A"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	addresses, ended := make(chan string), make(chan error)
	go func() { ended <- f.board.Serve(ctx, 0, func(address string) { addresses <- address }) }()
	address, err := url.Parse(<-addresses)
	f.must(err)

	response, err := http.Get(address.String())
	f.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || address.Hostname() != "127.0.0.1" {
		t.Errorf("%s answers %s", address, response.Status)
	}
	port, _ := strconv.Atoi(address.Port())
	if err := f.board.Serve(ctx, port, nil); err == nil || !strings.Contains(err.Error(), "--port 0") {
		t.Errorf("on a port in use: %v", err)
	}
	cancel()
	f.must(<-ended)
}

func TestEvidence(t *testing.T) {
	f := newFixture(t, task("A"))
	f.startRun()
	in := func(name string) string { return filepath.Join(f.dir.Evidence(), "a", name) }
	outside := f.screenshot(f.dir.Path("outside.png"))
	f.screenshot(in("unlisted.png"))
	result := said("Done.")
	result.Evidence = []string{
		f.screenshot(in("cart.png")),
		outside,
		in("") + "/../../outside.png",
		f.write(in("page.png"), []byte("<svg><script>alert(1)</script></svg>")),
		in("cleaned.png"),
		in(""),
	}
	if os.Symlink(outside, in("link.png")) == nil {
		result.Evidence = append(result.Evidence, in("link.png"))
	}
	id := f.run("A", implement, result)

	if w := f.get("steps/%d/evidence/0", id); w.Code != http.StatusOK || w.Header().Get("Content-Type") != "image/png" {
		t.Errorf("the screenshot: %d %v", w.Code, w.Header())
	}
	for i := -1; i <= len(result.Evidence); i++ {
		if code := f.get("steps/%d/evidence/%d", id, i).Code; i != 0 && code != http.StatusNotFound {
			t.Errorf("evidence %d = %d, want 404", i, code)
		}
	}
	if html := f.detail("A"); strings.Count(html, "<img") != 1 || !strings.Contains(html, "cart.png") {
		t.Errorf("want only cart.png in:\n%s", html)
	}
}

func TestStepFiles(t *testing.T) {
	f := newFixture(t, task("A"))
	f.startRun()
	id := f.build("A", "cart.go", "package cart")
	f.write(f.dir.StepFile(id, journal.OutputFile), []byte("<html>output"))

	w := f.get("steps/%d/files/output.log", id)
	shows(t, w.Header().Get("Content-Type")+w.Body.String(), "text/plain", "<html>output")
	for _, path := range []string{"1/files/..%2f..%2fjournal.jsonl", "1/files/prompt.md", "2/diff", "x/activity", "..%2f1/diff"} {
		if code := f.get("steps/%s", path).Code; code != http.StatusNotFound {
			t.Errorf("%s = %d, want 404", path, code)
		}
	}

	shows(t, f.get("steps/%d/diff", id).Body.String(), "cart.go", "+1", "package cart")
	f.must(os.RemoveAll(f.dir.Steps()))
	shows(t, f.get("steps/%d/diff", id).Body.String(), "cleaned away")
	shows(t, f.detail("A"), "Changes", "cart.go")
	hides(t, f.detail("A"), "output.log")
}

func TestDamagedJournal(t *testing.T) {
	f := newFixture(t, task("A"))
	path := f.write(f.dir.Path("journal.jsonl"), []byte("nonsense\n"))
	shows(t, f.get("parts").Body.String(), "the journal is damaged", "move the file away")
	f.must(os.Remove(path))
	shows(t, f.part("summary"), "not run yet")
}

func TestOrdersNeedTheTokenAndThisOrigin(t *testing.T) {
	f := newFixture(t, task("A"))
	const skip = `{"verb": "skip", "plan": "prd.json", "id": "A"}`
	long := strings.Repeat("x", view.MaxOrderText+1)
	for name, c := range map[string]struct {
		token, header, value, body string
		want                       int
	}{
		"from the page":   {f.board.token, "Origin", "http://127.0.0.1:8080", skip, 200},
		"no token":        {"x", "Origin", "http://127.0.0.1:8080", skip, 403},
		"another site":    {f.board.token, "Origin", "https://example.com", skip, 403},
		"another port":    {f.board.token, "Sec-Fetch-Site", "same-site", skip, 403},
		"a hidden origin": {f.board.token, "Origin", "null", skip, 403},
		"not JSON":        {token: f.board.token, body: "verb=skip", want: 400},
		"another command": {token: f.board.token, body: `{"verb": "clean", "plan": "prd.json"}`, want: 400},
		"an empty answer": {token: f.board.token, body: `{"verb": "answer", "plan": "prd.json", "id": "A"}`, want: 400},
		"a long text":     {token: f.board.token, body: `{"verb": "tell", "plan": "prd.json", "text": "` + long + `"}`, want: 400},
		"another plan":    {token: f.board.token, body: `{"verb": "skip", "plan": "../x.json", "id": "A"}`, want: 409},
	} {
		r := httptest.NewRequest(http.MethodPost, "http://127.0.0.1:8080/"+c.token+"/orders", strings.NewReader(c.body))
		if c.header != "" {
			r.Header.Set(c.header, c.value)
		}
		w := httptest.NewRecorder()
		f.board.ServeHTTP(w, r)
		if sent := len(f.orders) > 0; w.Code != c.want || sent != (c.want == http.StatusOK) {
			t.Errorf("%s: status %d, want %d; sent: %v; %s", name, w.Code, c.want, sent, w.Body)
		}
		for len(f.orders) > 0 {
			<-f.orders
		}
	}
}
