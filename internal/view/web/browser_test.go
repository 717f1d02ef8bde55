package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ralph/internal/agent"
	"ralph/internal/check/browser"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/view"
)

// tab is the dashboard in Chromium.
type tab struct {
	t      *testing.T
	ctx    context.Context
	server *httptest.Server
}

func needBrowser(t *testing.T) {
	if os.Getenv("RALPH_TEST_BROWSER") == "" {
		t.Skip("set RALPH_TEST_BROWSER=1 to test in Chromium")
	}
}

// openTab loads the page. A script error or a breach of the content security
// policy fails the test.
func openTab(t *testing.T, f *fixture, width int64) *tab {
	path, err := browser.Find("")
	f.must(err)
	options := append(
		chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.Flag(
			"disable-quic", true,
		),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	server := httptest.NewServer(f.board)
	t.Cleanup(server.Close)
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(stop)
	ctx, _ = chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {}))

	messages, heard := chromedp.Console(ctx), make(chan struct{})
	t.Cleanup(func() { <-heard })
	go func() {
		defer close(heard)
		for m, err := range messages {
			if err == nil && m.Source != "network" {
				t.Errorf("console: %s", m)
			}
		}
	}()
	b := &tab{t, ctx, server}
	b.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(server.URL+"/"+f.board.token+"/"))
	b.until(`one("h1")`)
	return b
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for a condition, in which one, all and text look into the page.
func (b *tab) until(condition string) {
	b.t.Helper()
	script := fmt.Sprintf(`((one, all) => (text => Boolean(%s))(s => one(s)?.textContent ?? ""))
		(s => document.querySelector(s), s => document.querySelectorAll(s))`, condition)
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](script)); err != nil {
		b.t.Fatalf("wait for %s: %v", condition, err)
	}
}

func (b *tab) press(keys string) { b.do(chromedp.KeyEvent(keys)) }

func (b *tab) click(selector string) { b.do(chromedp.Click(chromedp.CSS(selector))) }

func TestBrowserFollowsARun(t *testing.T) {
	needBrowser(t)
	f := newFixture(t, task("A"), task("B"))
	b := openTab(t, f, 1280)
	b.until(`text(".status") == "not run yet" && one("#edges path[d^=M]")`)
	b.click("#node0")
	b.until(`text("#detail h2") == "Build A"`)

	f.startRun()
	f.build("A", "cart.go", "total := 0")
	f.run("A", verify, checked("want 3"))
	b.until(`text(".lines .add").includes("total := 0") && text("#detail pre") == "want 3"`)
	b.click(".more summary")
	b.until(`text(".more[open] .feed").includes("No activity")`)

	f.add("A", journal.Rejected{Reason: "go test failed"})
	id := f.begin("A", 1, implement)
	f.journal.Announce("p1", "A", journal.Activity{Step: id, Kind: agent.Said, Text: "Adding it up"})
	b.until(`text(".now").includes("Adding it up") && all(".bar").length == 3`)
	b.until(`one(".more[open]") && one("#node0.running[aria-current]")`) // an update keeps what the reader opened

	result := said("Done.")
	result.Evidence = []string{f.screenshot(filepath.Join(f.dir.Evidence(), "cart.png"))}
	f.add("A", journal.StepFinished{ID: id, Result: result}, journal.WorkSaved{})
	f.build("A", "cart.go", "total := 3")
	f.add("A", journal.Landed{Commit: "c0ffee"})
	b.until(`one("#node0.done") && document.title.startsWith("1/2") && one(".shots img")?.naturalWidth == 16`)
	b.until(`text("article > [data-src]").includes("total := 3")`)
}

func TestBrowserSaysThatTheServerIsGone(t *testing.T) {
	needBrowser(t)
	f := newFixture(t, task("A"), task("B"))
	f.startRun()
	f.begin("A", 1, implement)
	b := openTab(t, f, 360)
	b.click("#node0")
	b.until(`text("#detail").includes("running")`)
	b.server.Close()
	b.until(`(r => document.elementFromPoint(r.x + 9, r.y + 9)?.id == "trouble")(one("#trouble").getBoundingClientRect())`)
	b.until(`!/running|live/.test(text("main") + text("#detail")) && !one(".running, .now a, [data-verb]:enabled")`)
}

func TestBrowserGivesOrders(t *testing.T) {
	needBrowser(t)
	f := newFixture(t, task("A"), task("B"), task("C"))
	f.startRun()
	f.build("A", "cart.go", "total := 3")
	f.add("A", journal.Landed{Commit: "c0ffee"})
	f.add("B", journal.Asked{Question: "Euros or dollars?"})
	f.add("C", journal.Blocked{Reason: "stuck"})
	b := openTab(t, f, 360)
	sent := func(verb, id, text string) {
		t.Helper()
		b.until(`!one("#order").open && text("#said") == "It is done."`)
		if got, want := <-f.orders, (view.Order{Verb: verb, Plan: "prd.json", ID: id, Text: text}); got != want {
			t.Fatalf("sent %+v, want %+v", got, want)
		}
	}
	enter := func(selector string) {
		t.Helper()
		b.until(fmt.Sprintf(`(one(%q).focus(), true)`, selector))
		b.press(kb.Enter)
		b.until(`one("#order").open && one("#order").getBoundingClientRect().right <= 360`)
	}
	const submit = kb.Tab + kb.Tab + kb.Enter

	// A refusal keeps the text, and the page's own keys are only letters here.
	enter("[data-verb=answer]")
	b.until(`text("#order-question") == "Euros or dollars?"`)
	b.press("refuse" + submit)
	b.until(`text("#order-fault").includes("that is refused") && one("#order-text").value == "refuse"`)
	b.press(kb.Escape)
	enter("[data-verb=answer]")
	b.press(" j/k" + submit)
	sent("answer", "B", "refuse j/k")

	enter("[data-verb=retry]")
	b.press(submit)
	sent("retry", "C", "")
	enter("[data-verb=tell]")
	b.press("no new files" + submit)
	sent("tell", "", "no new files")
	for verb, id := range map[string]string{"skip": "B", "stop": ""} {
		enter("[data-verb=" + verb + "]")
		b.click("#order-send")
		sent(verb, id, "")
	}

	b.click("#node0")
	b.until(`one("#detail [data-verb=undo]")`)
	enter("[data-verb=revise]")
	b.press("round up" + submit)
	sent("revise", "A", "round up")

	// An undo is asked about first, and a second Enter means no.
	enter("[data-verb=undo]")
	b.press(kb.Enter)
	b.until(`!one("#order").open && !one("#detail").hidden`)
	if len(f.orders) > 0 {
		t.Fatalf("sent %+v without a yes", <-f.orders)
	}
	enter("[data-verb=undo]")
	b.press(kb.Tab + kb.Enter)
	sent("undo", "A", "")
	b.until(`document.documentElement.scrollWidth <= 360`)
}

func TestBrowserKeepsThePlaceAndTheSearch(t *testing.T) {
	needBrowser(t)
	tasks := make([]plan.Task, 200)
	for i := range tasks {
		tasks[i] = task(fmt.Sprintf("T-%03d", i))
		tasks[i].DependsOn = []string{}
	}
	for width, search := range map[int64]string{360: "t-1", 1280: ""} {
		b := openTab(t, newFixture(t, tasks...), width)
		b.click("#find")
		b.press(search)
		b.until(
			`(one("#node150").scrollIntoView({block: "center"}), window.was = one("#node150").getBoundingClientRect().top, scrollY)`,
		)
		const inPlace = `Math.abs(one("#node150").getBoundingClientRect().top - was) < 4` // scrolling rounds to pixels
		for _, back := range []string{`history.back()`, `one("#close").click()`} {
			b.until(`(one("#node150").focus({preventScroll: true}), true)`)
			b.press(kb.Enter)
			b.until(`text("#detail h2") == "Build T-150" && ` + inPlace)
			b.until(`(` + back + `, true)`)
			b.until(fmt.Sprintf(`one("#detail").hidden && one("#find").value == %q && %s`, search, inPlace))
			b.until(`document.activeElement.id == "node150"`)
		}
		b.do(chromedp.Reload())
		b.until(fmt.Sprintf(`one("#node150") && one("#find").value == %q`, search))
	}
}

func TestBrowserKeepsHostileTextAsText(t *testing.T) {
	needBrowser(t)
	b := openTab(t, hostileRun(t), 360)
	quoted, _ := json.Marshal(hostile)
	b.until(`document.documentElement.scrollWidth <= 360`)
	b.click("#node0")
	b.until(
		fmt.Sprintf(
			`text("#detail h2") == %[1]s && text("#node0 b") == %[1]s && text(".lines .add").endsWith(%[1]s)`, quoted,
		),
	)
	b.until(`all("script").length == 1 && all("img").length == 1 && one("#detail").scrollWidth <= 360`)
}

func TestBrowserWithAThousandTasksByKeyboard(t *testing.T) {
	needBrowser(t)
	f := largeRun(t)
	b := openTab(t, f, 1280)
	b.until(`all(".node").length == 1000 && all(".bar").length == 2700`)
	b.press("/" + kb.Backspace + "t-0950") // chromedp types a key even if the page has handled it
	b.until(`all(".node:not([hidden])").length == 1`)
	b.press(kb.Enter + kb.Enter)
	b.until(`text("#detail h2") == "Build T-0950" && document.activeElement.id == "detail"`)

	f.begin("T-0950", 1, implement)
	b.until(`text("#detail").includes("Attempt 1")`)
	b.press(kb.Escape)
	b.until(`one("#detail").hidden && document.activeElement.matches(".node.running")`)
	b.press("/" + kb.Backspace + kb.Enter + "jjk" + kb.Enter)
	b.until(`text("#detail h2") == "Build T-0001" && all(".node:not([hidden])").length == 1000`)
}
