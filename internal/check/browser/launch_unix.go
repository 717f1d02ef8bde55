//go:build unix

package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/chromedp/chromedp"

	"ralph/internal/proc"
)

// launch returns a chromedp context for a new tab of a new, supervised browser.
// When stop returns, the browser and its profile are gone.
func launch(ctx context.Context, path string, hold *os.File) (tab context.Context, stop func(), err error) {
	const unsandboxed = "--no-sandbox"
	if os.Geteuid() == 0 {
		return start(ctx, path, hold, unsandboxed) // it will not start as root otherwise
	}
	tab, stop, err = start(ctx, path, hold)
	if err != nil || !proc.Confined() {
		return tab, stop, err
	}
	// Without user namespaces the browser's sandbox needs a setuid helper, which
	// cannot work within Ralph's. Ralph's then has to do.
	_, err = chromedp.Run(tab, chromedp.Title())
	if err == nil || !strings.Contains(strings.ToLower(fmt.Sprint(context.Cause(tab))), "sandbox") {
		return tab, stop, nil // any other failure shows in the tab
	}
	stop()
	return start(ctx, path, hold, unsandboxed)
}

func start(ctx context.Context, path string, hold *os.File, flags ...string) (context.Context, func(), error) {
	profile, err := os.MkdirTemp("", "ralph-browser-")
	if err != nil {
		return nil, nil, err
	}
	// The browser speaks its protocol on descriptors 3 and 4. Unlike a port,
	// they are closed to the machine's other users.
	args := append(proc.Shell(`exec "$0" "$@" 3<&0 4>&1 </dev/null >&2`),
		path, "--remote-debugging-pipe", "--user-data-dir="+profile)
	for _, s := range switches {
		args = append(args, "--"+s)
	}
	args = append(args, flags...)

	stdin, commands := io.Pipe()
	replies, stdout := io.Pipe()
	ctx, cancel := context.WithCancelCause(ctx)
	context.AfterFunc(ctx, func() { _, _ = stdin.Close(), replies.Close() })
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		defer os.RemoveAll(profile)
		stderr := newOutput()
		code, err := proc.Run(ctx, proc.Cmd{
			Args: append(args, "about:blank"), Stdin: stdin, Stdout: stdout, Stderr: stderr, Hold: hold,
			// All it writes goes with the profile. TMPDIR is relative because
			// it holds a socket, whose path may be only about 100 bytes long.
			Dir: profile, Env: append(os.Environ(), "TMPDIR=.", "XDG_CONFIG_HOME="+profile, "XDG_CACHE_HOME="+profile),
		})
		if err == nil {
			err = errors.New(strings.TrimSpace(fmt.Sprintf("%s exited %d\n%s", path, code, lastWords(stderr))))
		}
		cancel(err)
	}()

	tab, _ := chromedp.NewAllocatorContext(ctx, connected{chromedp.NewPipeConn(replies, commands)})
	tab, _ = chromedp.NewContext(tab, quiet...)
	return tab, func() { cancel(nil); <-gone }, nil
}

// connected gives chromedp a browser that is already running.
type connected struct{ chromedp.Transport }

func (c connected) Allocate(ctx context.Context, opts ...chromedp.BrowserOption) (*chromedp.Browser, error) {
	return chromedp.NewBrowserTransport(ctx, c.Transport, opts...)
}

func (connected) Attaches() bool { return true }
func (connected) Wait()          {}
