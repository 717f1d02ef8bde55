package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ralph/internal/check/browser"
)

func browseCommand() *cobra.Command {
	var o browser.Options
	cmd := &cobra.Command{
		Use:   "browse URL",
		Short: "Try a web page in a headless browser and take a screenshot",
		Long: `Load a page in Chrome or Chromium, perform the actions in the order given, and
print script errors, console errors and failed requests. It fails if the page is broken.

A TARGET is a CSS selector, or the text, label or placeholder of an element.
Screenshots go to $RALPH_EVIDENCE_DIR, or else to the current folder; without
--screenshot, one is taken at the end. $RALPH_BROWSER names the browser.`,
		Example: `  ralph browse localhost:3000
  ralph browse localhost:3000/todos --type '#new=Buy milk' --click Add \
    --wait '1 item' --screenshot added`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	action := func(name, usage string, parse func(string) (browser.Action, error)) {
		flags.Func(name, usage, func(value string) error {
			if strings.TrimSpace(value) == "" {
				return errors.New("it is empty")
			}
			a, err := parse(value)
			o.Actions = append(o.Actions, a)
			return err
		})
	}
	action("click", "click `TARGET`", func(v string) (browser.Action, error) { return browser.Click(v), nil })
	action("type", "type into a field, given as `TARGET=TEXT`", parseTyping)
	action("press", "press a `KEY`, such as Enter or Tab", browser.Press)
	action(
		"wait", "wait until the page shows `TEXT`",
		func(v string) (browser.Action, error) { return browser.WaitFor(v), nil },
	)
	action("screenshot", "save the page as `NAME`.png", func(v string) (browser.Action, error) {
		return browser.Screenshot(screenshotPath(v)), nil
	})
	flags.DurationVar(&o.Timeout, "timeout", browser.DefaultTimeout, "time allowed for each action")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.URL, o.Browser = args[0], os.Getenv("RALPH_BROWSER")
		if !flags.Changed("screenshot") {
			o.Screenshot = screenshotPath("page-" + time.Now().Format("150405.000"))
		}
		report, err := browser.Visit(cmd.Context(), o)
		if err != nil {
			return err
		}
		return printVisit(cmd.OutOrStdout(), report)
	}
	return cmd
}

// parseTyping splits TARGET=TEXT at the first = outside a selector's brackets.
func parseTyping(value string) (browser.Action, error) {
	depth := 0
	for i, r := range value {
		switch {
		case r == '[':
			depth++
		case r == ']':
			depth--
		case r == '=' && depth == 0 && i > 0:
			return browser.Type(value[:i], value[i+1:]), nil
		}
	}
	return browser.Action{}, errors.New("write it as TARGET=TEXT, such as '#name=Ada'")
}

func screenshotPath(name string) string {
	if !strings.EqualFold(filepath.Ext(name), ".png") {
		name += ".png"
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(os.Getenv("RALPH_EVIDENCE_DIR"), name)
}

func printVisit(w io.Writer, r browser.Report) error {
	fmt.Fprintf(w, "page: %s %q\n", r.URL, r.Title)
	for _, path := range r.Screenshots {
		fmt.Fprintln(w, "screenshot:", path)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintln(w, "warning:", warning)
	}
	for _, fault := range r.Faults() {
		fmt.Fprintln(w, "fault:", fault)
	}
	if len(r.Faults()) > 0 {
		return errors.New("the page has faults")
	}
	fmt.Fprintln(w, "no faults")
	return nil
}
