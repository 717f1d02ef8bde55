// Package config folds the defaults, the user's own file and a repository's
// ralph.toml into one value.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/file/textfile"
)

// FileName is the name of the settings file at a repository's root.
const FileName = "ralph.toml"

// Config holds every setting; [Reference] says what each means. An empty
// string leaves the choice to the flow or to detection.
type Config struct {
	Plan, Flow, Agent, Model string
	Effort                   agent.Effort
	// Steps and LastAttempt are laid over the above; see [Config.Choose].
	Steps       map[string]Choice
	LastAttempt Choice
	Fallback    []string
	// Checks is nil when not set, and empty when none is wanted.
	Checks  []check.Check
	Protect []string
	Jobs    int
	// Attempts is 0 for the flow's own number.
	Attempts int
	// MaxIterations is nil for the flow's own cap, and points to 0 for none.
	MaxIterations *int
	CommitSubject string
	CommitPlan    bool

	KeepGoing, Independent, Review, Overlap bool
	Worktree, Sandbox                       Switch

	// ReviewSet tells a Review that the user chose from the default.
	ReviewSet bool

	Reviewer  string
	OnRed     string // StopOnRed, FixRed or IgnoreRed
	Prompts   string
	Limits    Limits
	Workspace Workspace
	Browser   Browser
	Notify    Notify
	Agents    map[string]agent.Spec
}

// Switch is a setting that the user has turned on or off, or has left to Ralph.
type Switch int8

const (
	switchedOn  Switch = 1
	switchedOff Switch = -1
)

// Turned returns the Switch that the user has set so.
func Turned(on bool) Switch {
	if on {
		return switchedOn
	}
	return switchedOff
}

// On reports whether the user has turned it on.
func (s Switch) On() bool { return s == switchedOn }

// Off reports whether the user has turned it off.
func (s Switch) Off() bool { return s == switchedOff }

// What a run may do about a check that is red before any work.
const (
	StopOnRed = "stop"
	FixRed    = "fix"
	IgnoreRed = "ignore"
)

// Limits bound a run's time and spending.
type Limits struct {
	Step, Idle, Wait, ResetMargin, Backoff time.Duration
	// StepSet and IdleSet tell a value the user chose from the default.
	StepSet, IdleSet bool
	BudgetUSD        float64
	BudgetTokens     int64
	Until            string // see [ParseUntil]
	Reserve          int    // percent
}

// Workspace says how to prepare the place where an agent works.
type Workspace struct {
	Copy     []string
	Setup    string
	Prepare  string
	Writable []string
}

// Browser says how to verify a task in a browser.
type Browser struct {
	Serve, URL string
	Path       string // of the browser's executable
}

// Notify says where news of a run goes.
type Notify struct {
	Webhook, Command string
}

// Load returns the defaults, overlaid by the user's own file and then by the
// one in root. Either file may be missing, and root may be "". The error lists
// every mistake in a file, each with its line.
func Load(root string) (Config, error) {
	var c Config
	if err := c.apply("defaults", defaults()); err != nil {
		return Config{}, err
	}
	c.ReviewSet, c.Limits.StepSet, c.Limits.IdleSet = false, false, false
	for _, path := range files(root) {
		data, err := readFile(path)
		if err != nil {
			return Config{}, fmt.Errorf("read settings: %w", err)
		}
		if err := c.apply(path, data); err != nil {
			return Config{}, err
		}
	}
	return c, nil
}

// files returns the settings files, weakest first.
func files(root string) []string {
	var paths []string
	// os.UserConfigDir heeds XDG_CONFIG_HOME on some systems only.
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		dir, _ = os.UserConfigDir() // a user with no home has no file
	}
	if dir != "" {
		paths = append(paths, filepath.Join(dir, "ralph", "config.toml"))
	}
	if root != "" {
		paths = append(paths, filepath.Join(root, FileName))
	}
	return paths
}

// readFile reads a missing file as an empty one.
func readFile(path string) ([]byte, error) {
	const maxSize = 1 << 20
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, textfile.CheckCase(path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file; move it away", path)
	case info.Size() > maxSize:
		return nil, fmt.Errorf("%s is larger than 1 MB; it should hold settings only", path)
	}
	return os.ReadFile(path)
}

func (c *Config) apply(path string, data []byte) error {
	root, err := parse(path, data)
	if err != nil {
		return err
	}
	return configKeys.read(c, root)
}

// Validate holds the settings to the rules that Load applies to a file. Call
// it after flags have changed them.
func (c Config) Validate() error {
	var errs []error
	for _, k := range configKeys {
		if err := k.validate(&c); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", k.name, err))
		}
	}
	if c.Browser.Serve != "" && c.Browser.URL == "" {
		errs = append(
			errs,
			errors.New(
				`browser.serve: Ralph cannot tell where the app answers; add url = "http://localhost:3000" under [browser]`,
			),
		)
	}
	return errors.Join(errs...)
}

// ParseUntil reads the time at which a run should stop: a time of day such as
// "07:00", meaning its next occurrence in now's zone, or an RFC 3339 time.
func ParseUntil(text string, now time.Time) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	clock, err := time.Parse("15:04", text)
	if err != nil {
		return time.Time{}, fmt.Errorf(
			`%q is not a time; write it like "07:00" (24-hour clock) or "2030-01-31T07:00:00+01:00"`, text,
		)
	}
	on := func(day int) time.Time {
		return time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), 0, 0, now.Location())
	}
	if today := on(now.Day()); today.After(now) {
		return today, nil
	}
	return on(now.Day() + 1), nil
}

// ReviewAsked reports whether the user has asked for reviews, in so many words or by naming a reviewer.
func (c Config) ReviewAsked() bool { return c.Review && (c.ReviewSet || c.Reviewer != "") }
