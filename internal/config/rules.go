package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/check"
	"ralph/internal/lazy"
)

func atLeast[N cmp.Ordered](least N) func(N) error {
	return func(n N) error {
		if n < least {
			return fmt.Errorf("%v is too small; it must be at least %v", n, least)
		}
		return nil
	}
}

func ifSet[V any](rule func(V) error) func(*V) error {
	return func(v *V) error {
		if v == nil {
			return nil
		}
		return rule(*v)
	}
}

func oneOf(choices ...string) func(string) error {
	return func(s string) error {
		if !slices.Contains(choices, s) {
			return fmt.Errorf("%q is not a choice; use one of %s", s, strings.Join(choices, ", "))
		}
		return nil
	}
}

func finite(n float64) error {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return fmt.Errorf("%v is not an amount; leave it out for no limit", n)
	}
	return nil
}

func percent(n int) error {
	if n < 0 || n > 99 {
		return fmt.Errorf("%d is out of range; give a percentage from 0 to 99", n)
	}
	return nil
}

func timeOfDay(s string) error {
	if s == "" {
		return nil
	}
	_, err := ParseUntil(s, time.Time{})
	return err
}

// webAddress does not repeat the address, since a webhook's is a secret.
func webAddress(s string) error {
	if s != "" && !strings.HasPrefix(s, "http://") && !strings.HasPrefix(s, "https://") {
		return errors.New("not a web address; start it with http:// or https://")
	}
	return nil
}

var placeholder = lazy.Compile(`\{\w+\}`)

func subject(s string) error {
	if strings.ContainsAny(s, "\r\n") {
		return errors.New("a subject is one line; remove the line break")
	}
	for _, name := range placeholder().FindAllString(s, -1) {
		if name != "{id}" && name != "{title}" {
			return fmt.Errorf("%s would not be filled in; use {id} or {title}", name)
		}
	}
	return nil
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func noneBlank(list []string) error {
	if i := slices.IndexFunc(list, blank); i >= 0 {
		return fmt.Errorf("item %d is empty; remove it", i+1)
	}
	return nil
}

func patterns(list []string) error {
	for _, pattern := range list {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf(`%q is not a valid pattern; close each [ and {, as in "testdata/**/*.{json,txt}"`, pattern)
		}
		if strings.HasPrefix(pattern, "!") {
			return fmt.Errorf("%q would match nothing, as patterns cannot be negated; list the paths that are meant", pattern)
		}
	}
	return nil
}

func inside(paths []string) error {
	for _, path := range paths {
		if !filepath.IsLocal(path) {
			return fmt.Errorf("%q is not inside the repository; give a path relative to its root", path)
		}
	}
	return nil
}

func folderInside(dir string) error {
	if strings.Contains(dir, `\`) {
		return fmt.Errorf("%q has a backslash; write it with /", dir)
	}
	return inside([]string{dir})
}

func patternInside(pattern string) error {
	return cmp.Or(folderInside(pattern), patterns([]string{pattern}))
}

// runnable wants a command in each check, and names that tell them apart.
func runnable(checks []check.Check) error {
	named := map[string]string{}
	for i, c := range checks {
		if blank(c.Run) {
			return fmt.Errorf(`check %d has no command; give it one, as in run = "make test"`, i+1)
		}
		if run, taken := named[c.Label()]; taken && run != c.Command() {
			return fmt.Errorf("two checks are named %q; rename one", c.Label())
		}
		named[c.Label()] = c.Command()
	}
	return nil
}

func program(command []string) error {
	if len(command) == 0 || blank(command[0]) {
		return errors.New(`no program is named; write it like ["./my-agent", "--model", "{model}"]`)
	}
	return nil
}
