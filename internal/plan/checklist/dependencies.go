package checklist

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ralph/internal/plan"
	"ralph/internal/plan/markdown"
)

// A clause is a line's worth of what a task says that it depends on.
type clause struct {
	text string
	line int
	// loose says that it may name more than tasks, so an unknown id is no mistake.
	loose bool
	// continues says that it stands under the label of the clause before.
	continues bool
}

// clauses gathers those of one task.
type clauses struct {
	all []clause
	// label is the line whose value is still to come, or to be continued.
	label *markdown.Line
	// loose and begun say what the next clause under the last label is.
	loose, begun bool
}

func (c *clauses) begin(label string) {
	c.loose, c.begun = strings.Contains(strings.ToLower(label), "prerequisite"), false
}

func (c *clauses) take(text string, line int) {
	c.all, c.begun = append(c.all, clause{text, line, c.loose, c.begun}), true
}

// wording holds the patterns of dependencies. Those that are anchored take the
// next part of a clause.
type wording struct {
	label, inTitle, markup                   *regexp.Regexp
	filler, none, all, previous, id, span    *regexp.Regexp
	except, separator, remark, unread, anyID *regexp.Regexp
}

var words = sync.OnceValue(func() wording {
	const (
		id      = `(?:(?:tasks?|story|stories) *)?#?((?:[a-z][a-z\d]*-)+|[a-z]+)??(\d+(?:\.\d+)*[a-z]?)\b`
		earlier = `(?:previous|prior|preceding|earlier|above)`
	)
	compile := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + pattern) }
	return wording{
		label:     compile(`^[^\pL\d]*(?:(?:depends[\pZ_-]?on|blocked[\pZ_-]?by)(?:\b|_)|(?:depends|dependenc(?:y|ies)|prerequisites?)[*_\pZ]*(?::|$))[*_:\pZ]*`),
		inTitle:   compile(`\((?:depends\pZon|blocked\pZby)\b:? *([^()]+)\)`),
		markup:    compile(`\]\([^()]*\)|[\[\]*_"'` + "`]"),
		filler:    compile(`^(?:[\s,;.&+/|]|(?:and|after|both|only|the|user|done|completed?|tasks? *:)(?:\b|\s))+`),
		none:      compile(`^(?:(?:none|n/a|nothing|no dependencies)\b|[–—-]+$)`),
		all:       compile(`^(?:(?:all|everything)(?: of)?(?: the)?(?: tasks| stories)?(?: ` + earlier + `| before(?: it| this)?|$)(?: tasks| stories| ones)?|` + earlier + ` (?:tasks|stories))\b`),
		previous:  compile(`^` + earlier + `(?: task| story| one)?\b`),
		id:        compile(`^` + id),
		span:      compile(`^ *(?:\.\.+|…|[~–—-]|to\b|through\b|thru\b) *` + id),
		except:    compile(`^\W*(?:but|except|besides|beyond|other than|(?:apart|aside) from)\b`),
		separator: compile(`^(?: ?(?:$|[,;:&+/|()])|\.(?: |$)| [–—-] )`),
		remark:    compile(`^ *(?:\([^()]*\)|(?::|[–—-] ).*)`),
		unread:    compile(`^.[^,;]*`),
		anyID:     compile(`\b` + id),
	}
})

// add takes the dependencies that a line names, and reports whether it holds nothing else.
func (c *clauses) add(l markdown.Line) bool {
	label := c.label
	c.label = nil
	if l.Box != 0 || l.Kind == markdown.Code || l.Kind == markdown.Fence {
		return false
	}
	text := l.Text
	if first, _, ok := strings.Cut(text, " | "); ok && text[0] != '|' && !words().label.MatchString(first) { // several fields on one line
		for field := range strings.SplitSeq(text, " | ") {
			if head := words().label.FindString(field); head != "" && head != field {
				c.begin(head)
				c.take(field[len(head):], l.Number)
			}
		}
		return false
	}
	if head := words().label.FindString(text); head != "" {
		c.begin(head)
		if text = text[len(head):]; text == "" {
			c.label = &l
			return true
		}
	} else {
		switch name, _ := markdown.Field(l); {
		case label == nil, l.Kind == markdown.Heading, name != "" && !words().anyID.MatchString(name):
			return false
		case l.Kind == markdown.Item && label.Kind == markdown.Item && l.Indent <= label.Indent:
			return false
		case l.Kind == markdown.Item:
			c.label = label
		case len(c.all) > 0 && c.all[len(c.all)-1].line > label.Number: // the list has ended
			return false
		}
	}
	if strings.HasSuffix(text, ",") || strings.HasSuffix(text, " and") {
		c.label = &l
	}
	c.take(text, l.Number)
	return true
}

// addTitle takes the likes of "(depends on T001)".
func (c *clauses) addTitle(title string, line int) {
	if !strings.Contains(title, "(") {
		return
	}
	for _, m := range words().inTitle.FindAllStringSubmatch(title, -1) {
		c.all = append(c.all, clause{text: m[1], line: line})
	}
}

// readDependencies gives each task the dependencies that its clauses name, and
// reports whether any does name some, or says that it has none. If loose is
// set, every clause is loose.
func (s *source) readDependencies(tasks []plan.Task, said [][]clause, loose bool) (declared bool) {
	known := sync.OnceValue(func() *catalogue { return newCatalogue(tasks) })
	for i, clauses := range said {
		t := &tasks[i]
		var r reading
		for _, c := range clauses {
			if c.continues && r.ended {
				continue
			}
			r = reading{catalogue: known(), task: t, at: i, loose: loose || c.loose}
			r.read(c.text)
			t.Parallel, declared = false, declared || r.declared
			if t.AfterAll = t.AfterAll || r.unread != ""; r.unread != "" && t.Status == plan.Open {
				s.warn(c.line, "the dependency %.60q names no task, so this task waits for all before it; list ids, or write none", r.unread)
			}
		}
	}
	return declared
}

// A reading is the work on one clause.
type reading struct {
	*catalogue
	task     *plan.Task
	at       int
	loose    bool
	declared bool
	ended    bool   // by "none"; what follows is a remark
	unread   string // the first part that made no sense
}

func (r *reading) read(text string) {
	const longest = 4 << 10 // remarks are searched again after each id
	if len(text) > longest {
		r.unread = text
		return
	}
	w := words()
	text = strings.Join(strings.Fields(w.markup.ReplaceAllString(text, "")), " ")
	r.declared = text == "" // as in "[]"
	for !r.ended {
		if text = text[len(w.filler.FindString(text)):]; text == "" {
			return
		}
		part := r.term(text)
		if part == "" {
			part = w.unread.FindString(text)
			r.unread = cmp.Or(r.unread, part)
		} else {
			r.declared = true
			// A remark that names a task might add it, or rule it out.
			if remark := w.remark.FindString(text[len(part):]); !r.namesTask(remark) {
				part += remark
			}
		}
		text = text[len(part):]
	}
}

// term reads the id, range or phrase that opens text and returns it, or "".
func (r *reading) term(text string) string {
	w := words()
	if part := w.all.FindString(text); part != "" {
		r.task.AfterAll = true
		return part
	}
	if part := w.previous.FindString(text); part != "" {
		r.task.DependsOn = append(r.task.DependsOn, r.ids[max(r.at-1, 0):r.at]...)
		return part
	}
	m := w.id.FindStringSubmatch(text)
	if m == nil {
		part := w.none.FindString(text)
		r.ended = part != "" && !w.except.MatchString(text[len(part):])
		return part
	}
	own := seriesOf(r.ids[r.at])
	first, ok := r.find(m[1], m[2], own)
	if !ok {
		return ""
	}
	ids, part := []string{first}, m[0]
	if m := w.span.FindStringSubmatch(text[len(part):]); m != nil {
		last, ok := r.find(m[1], m[2], seriesOf(first))
		if ids, part = r.between(first, last), part+m[0]; !ok || ids == nil {
			return ""
		}
	}
	// A bare number may be a ticket, a quantity ("64-bit") or a version ("Node 18, 20").
	bare := strings.TrimPrefix(m[0], "#") == m[2]
	if bare && (r.unread != "" || !separated(text[len(part):])) || (bare || r.loose) && slices.ContainsFunc(ids, r.lacks) {
		return ""
	}
	r.task.DependsOn = append(r.task.DependsOn, ids...)
	return part
}

// separated reports whether what follows a number leaves it standing alone.
func separated(rest string) bool {
	w := words()
	return w.separator.MatchString(rest) || rest[0] == ' ' && (w.filler.FindString(rest) != " " || w.id.MatchString(rest[1:]))
}

func (r *reading) namesTask(text string) bool {
	return slices.ContainsFunc(words().anyID.FindAllStringSubmatch(text, -1), func(m []string) bool {
		id, _ := r.find(m[1], m[2], seriesOf(r.ids[r.at]))
		return !r.lacks(id)
	})
}

// A catalogue finds the ids of a plan, however they are spelled.
type catalogue struct {
	ids    []string // of each task, or its position
	sorted []entry  // by series and number
	room   int      // for the ids that ranges stand for
}

type entry struct{ key, id string }

func newCatalogue(tasks []plan.Task) *catalogue {
	c := &catalogue{room: 10 * plan.MaxTasks}
	for i, t := range tasks {
		id := cmp.Or(t.ID, fmt.Sprint(i+1))
		c.ids, c.sorted = append(c.ids, id), append(c.sorted, entry{sortKey(id), id})
	}
	slices.SortStableFunc(c.sorted, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	return c
}

var digits = regexp.MustCompile(`\d+`)

// sortKey is the same for US-001 and us1, and sorts 2 before 10.
func sortKey(id string) string {
	return digits.ReplaceAllStringFunc(strings.ToUpper(strings.ReplaceAll(id, "-", "")), func(n string) string { return fmt.Sprintf("%012s", n) })
}

func seriesOf(id string) string {
	if dash := strings.LastIndexByte(id, '-'); dash >= 0 {
		return id[:dash+1]
	}
	return id[:max(strings.IndexAny(id, "0123456789"), 0)]
}

func (c *catalogue) place(id string) (int, bool) {
	return slices.BinarySearchFunc(c.sorted, sortKey(id), func(e entry, key string) int { return cmp.Compare(e.key, key) })
}

func (c *catalogue) lacks(id string) bool {
	_, ok := c.place(id)
	return !ok
}

// find returns the id that a series and number stand for; without a series it
// is the usual one. An unknown id of that series is returned too, as the
// mistake that it is. Any other may be a library and its version.
func (c *catalogue) find(series, number, usual string) (string, bool) {
	id := cmp.Or(series, usual) + number
	if i, ok := c.place(id); ok {
		return c.sorted[i].id, true
	}
	return id, strings.EqualFold(series, usual)
}

// between returns the ids of a range, or nil if there are too many.
func (c *catalogue) between(first, last string) (ids []string) {
	from, hasFirst := c.place(first)
	to, hasLast := c.place(last)
	if !hasFirst || !hasLast || seriesOf(first) != seriesOf(last) {
		return []string{first, last}
	}
	entries := c.sorted[min(from, to) : max(from, to)+1]
	if c.room -= len(entries); c.room < 0 {
		return nil
	}
	for _, e := range entries {
		ids = append(ids, e.id)
	}
	return ids
}
