package browser

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/proc"
)

// serveLimit is the time that an app has to build and start.
const serveLimit = 2 * time.Minute

// An App is a web application that Ralph can start and look at.
type App struct {
	Serve   string // a shell script that stays in the foreground; empty if the app is always up
	URL     string // may use $PORT
	Browser string // for [Find]
}

// Verify starts the app with the Dir, Env, Hold and Writable of base, waits for
// it to answer, visits it, saves a screenshot and stops it. If the URL uses
// $PORT and the environment has none, a free port is chosen.
//
// As with [Visit], an app that does not come up is a fault in the report, and
// an error means that it could not be judged.
func Verify(ctx context.Context, app App, base proc.Cmd, screenshot string) (Report, error) {
	address, env, err := app.locate(base.Env)
	if err != nil {
		return Report{}, err
	}
	visit := Options{URL: address.String(), Browser: app.Browser, Screenshot: screenshot, Hold: base.Hold}
	if app.Serve == "" {
		return Visit(ctx, visit)
	}
	if listening(ctx, address) {
		return Report{}, fmt.Errorf(
			"start the app: another server already answers at %s; stop it, or use $PORT in the app's command and url",
			address.Host,
		)
	}

	s := startServer(
		ctx, proc.Cmd{Args: proc.Shell(app.Serve), Dir: base.Dir, Env: env, Hold: base.Hold, Writable: base.Writable},
	)
	report := Report{URL: address.Redacted()}
	up := s.await(address)
	if up {
		report, err = Visit(ctx, visit)
	}
	exited, serveErr := s.stop()
	if err = cmp.Or(context.Cause(ctx), err, serveErr); err != nil {
		return Report{}, err
	}
	switch {
	case exited && s.code == 0:
		report.faults = append(
			report.faults, fmt.Sprintf("the app's command %q exited, and must stay in the foreground", app.Serve),
		)
	case exited:
		report.faults = append(report.faults, fmt.Sprintf("the app's command %q exited %d", app.Serve, s.code))
	case !up:
		report.faults = append(report.faults, fmt.Sprintf("the app did not answer at %s within %v", report.URL, serveLimit))
	}
	// The server's log is where the cause of a 500 is found.
	if output := lastWords(s.output); len(report.faults) > 0 && output != "" {
		report.faults = append(report.faults, "the app's last output:\n"+output)
	}
	return report, nil
}

// locate returns the app's address and the environment that puts it there.
func (a App) locate(env []string) (*url.URL, []string, error) {
	if env == nil {
		env = os.Environ()
	}
	var port string
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PORT="); ok {
			port = value
		}
	}
	raw := strings.ReplaceAll(a.URL, "${PORT}", "$PORT")
	if port == "" && strings.Contains(raw, "$PORT") {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, nil, fmt.Errorf("find a free port: %w", err)
		}
		defer l.Close()
		port = strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
		env = append(slices.Clip(env), "PORT="+port)
	}
	address, err := parseURL(strings.ReplaceAll(raw, "$PORT", port))
	if err == nil && a.Serve != "" && address.Scheme == "file" {
		err = fmt.Errorf("%s needs no server; remove the app's command, or give an http:// url", address)
	}
	// Development servers open the user's own browser unless told not to.
	return address, append(slices.Clip(env), "BROWSER=none"), err
}

func listening(ctx context.Context, address *url.URL) bool {
	dialer := net.Dialer{Timeout: time.Second}
	conn, err := dialer.DialContext(
		ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme)),
	)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// A server is the app's command, running in the background.
type server struct {
	running context.Context // ends when the command does
	cancel  context.CancelFunc
	done    chan struct{}

	// These may be read after stop.
	output *excerpt.Tail
	code   int
	err    error
}

func startServer(ctx context.Context, c proc.Cmd) *server {
	s := &server{output: newOutput(), done: make(chan struct{})}
	s.running, s.cancel = context.WithCancel(ctx)
	// Some development servers quit at the end of their input.
	stdin, keepOpen := io.Pipe()
	c.Stdin, c.Stdout, c.Stderr = stdin, s.output, s.output
	go func() {
		defer close(s.done)
		defer s.cancel()
		defer keepOpen.Close()
		s.code, s.err = proc.Run(s.running, c)
	}()
	return s
}

// stop ends the server, and reports whether it had exited by itself.
func (s *server) stop() (exited bool, err error) {
	s.cancel()
	<-s.done
	if errors.Is(s.err, context.Canceled) {
		return false, nil
	}
	return s.err == nil, s.err
}

// await reports whether the server answers before it exits or runs out of time.
func (s *server) await(address *url.URL) bool {
	ctx, cancel := context.WithTimeout(s.running, serveLimit)
	defer cancel()
	for !answers(ctx, address) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(50 * time.Millisecond):
		}
	}
	return true
}

// answers asks over HTTP, because a container's port opens before its app does.
func answers(ctx context.Context, address *url.URL) bool {
	req := (&http.Request{URL: address, Header: http.Header{"Accept": {"text/html"}}}).WithContext(ctx)
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		_, ownCertificate := errors.AsType[*tls.CertificateVerificationError](err)
		return ownCertificate
	}
	defer resp.Body.Close()
	return resp.StatusCode != http.StatusBadGateway && resp.StatusCode != http.StatusServiceUnavailable
}
