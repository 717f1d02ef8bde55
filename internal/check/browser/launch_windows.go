package browser

import (
	"context"
	"os"
	"strings"

	"github.com/chromedp/chromedp"
)

// launch returns a chromedp context for a new browser. chromedp starts it here,
// because it must inherit the handles of its pipes; it exits when they close,
// so it does not outlive Ralph.
func launch(ctx context.Context, path string, _ *os.File) (tab context.Context, stop func(), err error) {
	opts := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path)}
	for _, s := range switches {
		if name, value, ok := strings.Cut(s, "="); ok {
			opts = append(opts, chromedp.Flag(name, value))
		} else {
			opts = append(opts, chromedp.Flag(name, true))
		}
	}
	ctx, stop = chromedp.NewExecAllocator(ctx, opts...)
	tab, _ = chromedp.NewContext(ctx, quiet...)
	return tab, stop, nil
}
