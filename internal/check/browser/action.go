package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// An Action is one thing to do on a page.
type Action struct {
	name       string // for a fault
	do         func(context.Context) error
	screenshot string // the file to write, instead of do
}

// Click clicks target once it is visible. A target is a CSS selector, or else
// the whole text or label of an element.
func Click(target string) Action {
	return Action{name: fmt.Sprintf("click %q", target), do: func(ctx context.Context) error {
		return onElement(ctx, target, func(e chromedp.JSPath) chromedp.Action[chromedp.Void] { return chromedp.Click(e) })
	}}
}

// Type types text into target, which is found as by [Click].
func Type(target, text string) Action {
	return Action{name: fmt.Sprintf("type into %q", target), do: func(ctx context.Context) error {
		return onElement(
			ctx, target, func(e chromedp.JSPath) chromedp.Action[chromedp.Void] { return chromedp.SendKeys(e, text) },
		)
	}}
}

var keys = map[string]string{
	"enter": kb.Enter, "tab": kb.Tab, "escape": kb.Escape, "space": " ", "backspace": kb.Backspace,
	"up": kb.ArrowUp, "down": kb.ArrowDown, "left": kb.ArrowLeft, "right": kb.ArrowRight,
}

// Press presses the named key in the focused element.
func Press(name string) (Action, error) {
	key, ok := keys[strings.TrimPrefix(strings.ToLower(name), "arrow")]
	if !ok {
		return Action{}, fmt.Errorf("unknown key %q; use Enter, Tab, Escape, Space, Backspace, Up, Down, Left or Right", name)
	}
	return Action{name: "press " + name, do: func(ctx context.Context) error {
		return chromedp.Do(ctx, chromedp.KeyEvent(key))
	}}, nil
}

// WaitFor waits until the page shows text, whatever its case and spacing.
func WaitFor(text string) Action {
	const shows = `text => {
		const plain = s => s.replace(/\s+/g, " ").trim().toLowerCase();
		return plain(document.body?.innerText ?? "").includes(plain(text));
	}`
	return Action{name: fmt.Sprintf("wait for %q", text), do: func(ctx context.Context) error {
		return await(ctx, call(shows, text))
	}}
}

// Screenshot saves a PNG of the page once it has settled.
func Screenshot(path string) Action {
	return Action{screenshot: path}
}

// findElement returns the first visible match of a selector. Failing that it
// goes by text, and prefers a control to a heading with the same words.
const findElement = `target => {
	const visible = selector => [...document.querySelectorAll(selector)].filter(e => e.getClientRects().length);
	const named = e => [e.innerText, e.ariaLabel, e.placeholder, e.type == "submit" && e.value, e.labels?.[0]?.innerText]
		.some(s => s && s.trim().toLowerCase() == target.trim().toLowerCase());
	const byText = () => visible("a, button, input, select, textarea, summary, [role]").find(named)
		?? visible("body *").findLast(named);
	const bySelector = () => { try { return visible(target)[0] } catch {} };
	// "Search" and "Menu" are also the names of tags.
	return (/^[A-Z]/.test(target) ? byText() ?? bySelector() : bySelector() ?? byText()) ?? null;
}`

func onElement(ctx context.Context, target string, act func(chromedp.JSPath) chromedp.Action[chromedp.Void]) error {
	element := call(findElement, target)
	if err := await(ctx, "!!"+element); err != nil {
		return err
	}
	return chromedp.Do(ctx, act(chromedp.JSPath(element)))
}

// call returns the JavaScript that applies function to a string.
func call(function, argument string) string {
	literal, _ := json.Marshal(argument) // a string always encodes
	return fmt.Sprintf("(%s)(%s)", function, literal)
}

// await polls from outside the page, and so outlasts a navigation.
func await(ctx context.Context, condition string) error {
	for {
		if holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool](condition)); err == nil && holds {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}
