//go:build unix

package browser_test

import (
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/check/browser"
	"ralph/internal/proc"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		fmt.Println("serving")
		panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.FileServer(http.Dir("."))))
	}
	if len(os.Args) == 3 && os.Args[1] == "visit" {
		report, err := browser.Visit(context.Background(), browser.Options{URL: os.Args[2]})
		fmt.Println(report.Title, err)
		return
	}
	os.Exit(m.Run())
}

func needBrowser(t *testing.T) {
	t.Helper()
	if os.Getenv("RALPH_TEST_BROWSER") == "" {
		t.Skip("set RALPH_TEST_BROWSER=1 to test in Chromium")
	}
}

// site serves each page at its path, and 404 elsewhere. A page that is a number
// is that status.
func site(t *testing.T, pages map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.URL.Path]
		status := http.StatusNotFound
		if _, err := fmt.Sscan(page, &status); err == nil || !ok {
			http.Error(w, "no", status)
			return
		}
		_, _ = io.WriteString(w, "<!doctype html>"+page)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// expect checks that each line holds one of the wanted texts, and each text is held.
func expect(t *testing.T, lines []string, want ...string) {
	t.Helper()
	all := strings.Join(lines, "\n")
	ok := len(lines) == len(want)
	for _, text := range want {
		ok = ok && strings.Contains(all, text)
	}
	if !ok {
		t.Errorf("got:\n%s\nwant %q", all, want)
	}
}

func TestVisitFollowsAUser(t *testing.T) {
	needBrowser(t)
	url := site(t, map[string]string{
		"/": `<h1>Search</h1><form action=/found><label>Your name <input name=q></label></form>`,
		"/found": `<title>Found</title><h1>Delete</h1><div style="height:20000px"></div>
			<button onclick="if (confirm('Sure?')) document.body.append('Gone,  ' + location.search)">Delete</button>`,
	})
	enter, err := browser.Press("Enter")
	if err != nil {
		t.Fatal(err)
	}
	shot := filepath.Join(t.TempDir(), "new", "shot.png")
	report, err := browser.Visit(
		t.Context(),
		browser.Options{URL: strings.TrimPrefix(url, "http://"), Actions: []browser.Action{
			browser.Type(
				"Your name", "Ada",
			),
			enter,
			browser.Click("Delete"),
			browser.WaitFor("gone, ?q=Ada"),
			browser.Screenshot(shot),
		}},
	)
	if err != nil || report.Title != "Found" {
		t.Fatalf("error %v, report %+v", err, report)
	}
	expect(t, append(report.Faults(), report.Warnings...))
	f, err := os.Open(shot)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if size, err := png.DecodeConfig(f); err != nil || size.Width != 1280 || size.Height != 7000 {
		t.Errorf("screenshot is %dx%d, error %v", size.Width, size.Height, err)
	}
}

func TestVisitTellsFaultsFromWarnings(t *testing.T) {
	needBrowser(t)
	other := site(t, nil)
	url := site(t, map[string]string{"/api/me": "401", "/api/list": "500", "/": `
		<script src=/app.js></script><img src="` + other + `/logo.png">
		<script>
			console.log("hello"); console.error("Warning: each child needs a key");
			for (let i = 0; i < 100; i++) console.error("render \x1b[2J failed");
			fetch("/api/me"); fetch("/api/list").then(() => missing());
		</script>`})
	report, err := browser.Visit(t.Context(), browser.Options{
		URL: url, Timeout: 200 * time.Millisecond, Screenshot: filepath.Join(t.TempDir(), "shot.png"),
		Actions: []browser.Action{browser.Click("#absent"), browser.WaitFor("never tried")},
	})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, report.Faults(), "/app.js: 404", "/api/list: 500", "console error: render [2J failed",
		"ReferenceError: missing is not defined", `click "#absent": gave up`)
	expect(t, report.Warnings, "/api/me: 401", "/logo.png", "needs a key", "Refused to execute script")
	expect(t, report.Screenshots, "shot.png")
}

func TestCancelledVisitLeavesNothing(t *testing.T) {
	needBrowser(t)
	temp := filepath.Join(t.TempDir(), strings.Repeat("too long for a socket ", 5))
	if err := os.Mkdir(temp, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", temp)
	t.Setenv("HOME", temp)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer server.Close() // waits for the browser to hang up
	if _, err := browser.Visit(ctx, browser.Options{URL: server.URL}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestVerify(t *testing.T) {
	needBrowser(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for name, tt := range map[string]struct {
		path, page string
		faults     []string
	}{
		"working": {"/", "<h1>Hello</h1>", nil},
		"broken":  {"/", "<script>null.x</script>", []string{"page error: Uncaught TypeError", "last output:\nserving"}},
		"missing": {"/absent", "", []string{"/absent: 404", "serving"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "index.html"), []byte(tt.page), 0o600); err != nil {
				t.Fatal(err)
			}
			app := browser.App{Serve: proc.Quote([]string{self, "serve"}), URL: "http://127.0.0.1:${PORT}" + tt.path}
			report, err := browser.Verify(t.Context(), app, proc.Cmd{Dir: dir, Env: []string{}}, filepath.Join(dir, "shot.png"))
			if err != nil {
				t.Fatal(err)
			}
			expect(t, report.Faults(), tt.faults...)
			expect(t, report.Screenshots, "shot.png")
			host, _, _ := strings.Cut(strings.TrimPrefix(report.URL, "http://"), "/")
			if conn, err := net.Dial("tcp", host); err == nil {
				conn.Close()
				t.Error("the app is still running")
			}
		})
	}
}

func TestVerifyReportsAnAppThatDoesNotStart(t *testing.T) {
	for serve, want := range map[string][]string{
		"echo syntax error >&2; exit 3": {"exited 3", "last output:\nsyntax error"},
		"sleep 600 &":                   {"must stay in the foreground"},
	} {
		report, err := browser.Verify(
			t.Context(), browser.App{Serve: serve, URL: "127.0.0.1:$PORT"}, proc.Cmd{Env: []string{}}, "",
		)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, report.Faults(), want...)
	}
}

func TestVerifyDoesNotJudgeAnotherServer(t *testing.T) {
	_, port, _ := strings.Cut(site(t, nil), "127.0.0.1:")
	app := browser.App{Serve: "sleep 600", URL: "http://127.0.0.1:$PORT"}
	_, err := browser.Verify(t.Context(), app, proc.Cmd{Env: []string{"PORT=" + port}}, "")
	if err == nil || !strings.Contains(err.Error(), "already answers at 127.0.0.1:"+port) {
		t.Errorf("error %v", err)
	}
}

func TestBrowserThatDoesNotStartIsAnError(t *testing.T) {
	fake := filepath.Join(t.TempDir(), "chromium")
	if err := os.WriteFile(fake, []byte("#!/bin/sh\necho libnss3.so is missing\nexit 127\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := browser.Visit(t.Context(), browser.Options{URL: site(t, nil), Browser: fake})
	if err == nil || !strings.Contains(err.Error(), "exited 127\nlibnss3.so is missing") {
		t.Errorf("error %v", err)
	}
}

func TestAUserWhoIsNotRootCanVisitFromTheSandbox(t *testing.T) {
	needBrowser(t)
	if err := proc.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
	args := []string{os.Args[0], "visit", site(t, map[string]string{"/": "<title>Shop</title>"})}
	if os.Geteuid() == 0 {
		args = append([]string{"unshare", "--user"}, args...) // becomes nobody, who can make no namespace
	}
	var out strings.Builder
	scratch := t.TempDir()
	_, err := proc.Run(t.Context(), proc.Cmd{
		Args: args, Env: append(os.Environ(), "TMPDIR="+scratch, "HOME="+scratch), Writable: []string{scratch},
		Stdout: &out, Stderr: &out,
	})
	if err != nil || out.String() != "Shop <nil>\n" {
		t.Errorf("%v: %s", err, &out)
	}
}
