package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"ralph/internal/lazy"
)

// Status is what the plan itself says about a task.
type Status string

// Every task counts in the total. A cancelled one is never run, and one that is
// set aside, as optional or for later, only when the user names it.
const (
	Open      Status = "open"
	Done      Status = "done"
	Cancelled Status = "cancelled"
	SetAside  Status = "set_aside"
)

// Runnable reports whether a task with the status may still be worked on.
func (s Status) Runnable() bool { return s == Open || s == SetAside }

// leftOut reports whether other tasks go on without a task that has the status.
func (s Status) leftOut() bool { return s == Cancelled || s == SetAside }

// Task is one unit of work, whatever format it was read from.
type Task struct {
	// Key is unique in the plan and survives reordering: the id, else a digest
	// of the title. The second task with the same key gets "~2", and so on.
	Key string `json:"key,omitempty"`
	// ID is what people see: the plan's id, else the position from "1".
	ID          string   `json:"id,omitempty"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Criteria    []string `json:"criteria,omitempty"`
	Notes       string   `json:"notes,omitempty"`
	// Body is the whole text of a task file or Markdown section.
	Body string `json:"body,omitempty"`
	// Context is what the plan says of the whole that the task is a part of.
	Context string   `json:"context,omitempty"`
	Steps   []string `json:"steps,omitempty"`
	Status  Status   `json:"status,omitempty"`
	// Tasks run by ascending Phase, then Priority, then position.
	Phase    int     `json:"phase,omitempty"`
	Priority float64 `json:"priority,omitempty"`
	// Parallel says the task may run beside its parallel neighbours in the phase.
	Parallel bool `json:"parallel,omitempty"`
	// AfterAll says the task waits for all that are written before it.
	AfterAll bool `json:"after_all,omitempty"`
	// DependsOn holds ids as written; [Plan.Needs] resolves them.
	DependsOn  []string   `json:"depends_on,omitempty"`
	Checks     []string   `json:"checks,omitempty"`
	Type       string     `json:"type,omitempty"`
	Team       Team       `json:"team,omitzero"`
	Models     Models     `json:"models,omitzero"`
	Agent      string     `json:"agent,omitempty"`
	Lang       string     `json:"lang,omitempty"`
	Complexity string     `json:"complexity,omitempty"`
	Category   string     `json:"category,omitempty"`
	Provides   []Contract `json:"provides,omitempty"`
	Expects    []Contract `json:"expects,omitempty"`
	File       string     `json:"file,omitempty"`
	Line       int        `json:"line,omitempty"`
}

// Team names the roles of each phase of a story. A nil list was not given; an
// empty one asks for nobody, and stays empty through JSON.
type Team struct {
	Design    []string `json:"design,omitzero"`
	Implement []string `json:"implement,omitzero"`
	Review    []string `json:"review,omitzero"`
}

// Models names the model tier of each phase of a story.
type Models struct {
	Design    string `json:"design,omitempty"`
	Implement string `json:"implement,omitempty"`
	Review    string `json:"review,omitempty"`
}

// Contract is code that a task provides to later tasks or expects from earlier ones.
type Contract struct {
	File    string   `json:"file,omitempty"`
	Symbols []string `json:"symbols,omitempty"`
	Type    string   `json:"type,omitempty"`
}

// Due reports whether a run is to do the task. Only is the key of the one task
// that the user has named, or "".
func (t Task) Due(only string) bool {
	if only != "" {
		return t.Key == only && t.Status.Runnable()
	}
	return t.Status == Open
}

// Fingerprint changes when what the task asks is rewritten. Its status, notes,
// ticked boxes, place in the order and line endings do not count.
func (t Task) Fingerprint() string {
	return digest(fmt.Sprintf("%q", []any{t.Title, t.Description, t.Criteria, t.Steps, t.Checks, withoutProgress(t.Body)}))
}

var (
	boxMark      = lazy.Compile(`\[[\t\pZ]*[xX~/!?>-]?[\t\pZ]*\]`)
	progressLine = lazy.Compile(`(?im)^([-* \t]*(status|notes|\w+_date)[* \t]*:.*|---\s*)$`)
)

// withoutProgress reduces Markdown to the words that say what to do.
func withoutProgress(body string) string {
	body = progressLine().ReplaceAllString(boxMark().ReplaceAllString(body, "[]"), "")
	return strings.Join(strings.Fields(body), " ")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// same reports whether two tasks differ at most in progress, notes and position.
func (t Task) same(u Task) bool {
	if t.Body != u.Body && withoutProgress(t.Body) != withoutProgress(u.Body) {
		return false
	}
	u.ID, u.Status, u.Notes, u.Body, u.Phase, u.Line = t.ID, t.Status, t.Notes, t.Body, t.Phase, t.Line
	return reflect.DeepEqual(&t, &u)
}

// HasID reports whether the plan gives the task an id.
func (t Task) HasID() bool {
	return t.Key == t.ID || strings.HasPrefix(t.Key, t.ID+"~")
}

const (
	verifyVerb = `(verif(y|ied|ication)|check(ed)?|test(ed)?|confirm(ed)?|validated?|inspect(ed)?)`
	aBrowser   = `\s+(in|with|using|via)\s+((a|the|real|web|headless)\s+)*((dev|agent)-)?browser` +
		// not "in browser storage"
		`(\s*($|[^\w\s'’-])|\s+(-|(using|with|via|that|and|or|at|on|in|for|to|if|when|by|after|before|manually|` +
		`visually|devtools|skill|tools?|mcp)\b))`
)

// browserWords match an order to check in a browser, and the waiving of one.
var browserWords = sync.OnceValues(func() (order, waiver *regexp.Regexp) {
	// The verb opens a clause, or stands right before "in the browser".
	order = regexp.MustCompile(`(?im)(^\W*|[.:;,]\s+|\b(and|then|must|manually|visually|manual|visual)\s+)` +
		verifyVerb + `\b[^.;\n]{0,80}?` + aBrowser + `|\b` + verifyVerb + aBrowser + `|^\W*browser verification\b`)
	waiver = regexp.MustCompile(`(?i)\b(no need to|not|never|don['’]t|without|skip|no)\s+(\w+\s+){0,2}(browser\s+)?` +
		verifyVerb + `|\bnot (needed|required)\b`)
	return order, waiver
})

// WantsBrowser reports whether a criterion or step orders a check in a browser.
// A mere mention of a browser does not count.
func (t Task) WantsBrowser() bool {
	order, waiver := browserWords()
	orders := func(s string) bool { return order.MatchString(s) && !waiver.MatchString(s) }
	if len(t.Criteria)+len(t.Steps) == 0 {
		return orders(t.Title)
	}
	return slices.ContainsFunc(t.Criteria, orders) || slices.ContainsFunc(t.Steps, orders)
}

// ParseStatus reads a status as people write it. Any word it does not know
// leaves the task open.
func ParseStatus(word string) Status {
	word = strings.TrimFunc(strings.ToLower(word), func(r rune) bool { return r < 'a' || r > 'z' })
	switch word {
	case "done", "complete", "completed", "implemented", "reviewed", "passed", "passes", "passing", "pass",
		"finished", "closed", "resolved", "verified", "merged", "shipped", "true", "yes":
		return Done
	case "cancelled", "canceled", "superseded", "skipped", "skip", "dropped", "obsolete", "abandoned",
		"wontfix", "wont_fix", "wont-fix", "won't fix", "wont_do", "won't do":
		return Cancelled
	case "optional", "deferred", "postponed":
		return SetAside
	}
	return Open
}

var (
	deferringWords = strings.Fields("optional future later deferred postponed someday stretch")
	// vagueWords may stand beside those without naming a subject.
	vagueWords = strings.Fields(`work idea task item enhancement improvement feature goal extra addition extension
		consideration plan step thing todo story stories scope phase release version follow up possible potential
		maybe for and or to do the of v s`)
	deferringPhrases = strings.NewReplacer(
		"nice to haves", "later", "nice to have", "later", "out of scope", "later", "not in scope", "later")
)

// Defers reports whether a heading says no more than that what is under it is
// not for now: "Future work" does, and "Optional chaining support" does not.
func Defers(heading string) bool {
	words := strings.FieldsFunc(strings.ToLower(heading), func(r rune) bool { return !unicode.IsLetter(r) })
	defers := false
	for word := range strings.FieldsSeq(deferringPhrases.Replace(strings.Join(words, " "))) {
		switch {
		case slices.Contains(deferringWords, word):
			defers = true
		case !slices.Contains(vagueWords, word) && !slices.Contains(vagueWords, strings.TrimSuffix(word, "s")):
			return false
		}
	}
	return defers
}
