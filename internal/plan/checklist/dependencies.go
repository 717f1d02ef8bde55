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
		label: compile(
			`^[^\pL\d]*(?:(?:depends[\pZ_-]?on|blocked[\pZ_-]?by)(?:\b|_)|(?:depends|dependenc(?:y|ies)|` +
				`prerequisites?)[*_\pZ]*(?::|$))[*_:\pZ]*`,
		),
		inTitle: compile(`\((?:depends\pZon|blocked\pZby)\b:? *([^()]+)\)`),
		markup:  compile(`\]\([^()]*\)|[\[\]*_"'` + "`]"),
		filler:  compile(`^(?:[\s,;.&+/|]|(?:and|after|both|only|the|user|done|completed?|tasks? *:)(?:\b|\s))+`),
		none:    compile(`^(?:(?:none|n/a|nothing|no dependencies)\b|[–—-]+$)`),
		all: compile(
			`^(?:(?:all|everything)(?: of)?(?: the)?(?: tasks| stories)?(?: ` + earlier + `| before(?: it| this)?|$)(?: tasks| stories| ones)?|` + earlier + ` (?:tasks|stories))\b`,
		),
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
	if first, _, ok := strings.Cut(text, " | "); ok && text[0] != '|' &&
		!words().label.MatchString(first) { // several fields on one line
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

// readDependencies gives each node the dependencies that its clauses name, and
// reports whether a section does name some, or says that it has none. Those of
// a box add to the order of the boxes, and do not replace it.
func (s *source) readDependencies(nodes []*node) (declared bool) {
	if !slices.ContainsFunc(nodes, func(n *node) bool { return len(n.needs.all) > 0 }) {
		return false
	}
	known := newCatalogue(nodes)
	for i, n := range nodes {
		t := &n.task
		var r reading
		for _, c := range n.needs.all {
			if c.continues && r.ended {
				continue
			}
			r = reading{catalogue: known, task: t, at: i, loose: !n.section || c.loose}
			r.read(c.text)
			t.Parallel, declared = false, declared || r.declared && n.section
			if t.AfterAll = t.AfterAll || r.unread != ""; r.unread != "" && t.Status == plan.Open {
				s.warn(c.line, "the dependency %.60q names no task, so this task waits for all before it; "+
					"list ids, or write none", r.unread)
			}
		}
	}
	known.dissolveGroups(nodes)
	return declared
}

// dissolveGroups puts the tasks of a group in the place of its id, and gives
// them what the group depends on.
func (c *catalogue) dissolveGroups(nodes []*node) {
	groups, members := map[string]*span{}, map[*span][]string{}
	for i, n := range nodes {
		if n.group {
			groups[c.ids[i]] = n.span
			continue
		}
		for whole := range n.wholes() {
			members[whole] = append(members[whole], c.ids[i])
		}
	}
	if len(groups) == 0 {
		return
	}
	tasks := make(map[*span]*plan.Task, len(nodes))
	for _, n := range nodes { // a group comes before its members
		t, written := &n.task, n.task.DependsOn
		tasks[n.span], t.DependsOn = t, nil
		add := func(ids []string) {
			if c.spend(len(ids)) {
				t.DependsOn = append(t.DependsOn, ids...)
			} else {
				t.AfterAll, t.Parallel = true, false
			}
		}
		if n.parent != nil && n.parent.group {
			t.AfterAll = t.AfterAll || tasks[n.parent].AfterAll
			add(tasks[n.parent].DependsOn)
		}
		for _, id := range written {
			if group := groups[id]; group == nil {
				t.DependsOn = append(t.DependsOn, id)
			} else if !n.within(group) {
				add(members[group])
			}
		}
	}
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
		if !ok {
			return ""
		}
		if ids, part = r.between(first, last), part+m[0]; ids == nil {
			if !r.precedes(first, r.at) || !r.precedes(last, r.at) {
				return ""
			}
			r.task.AfterAll = true // which covers the range, at no cost for its length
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
	return w.separator.MatchString(rest) ||
		rest[0] == ' ' && (w.filler.FindString(rest) != " " || w.id.MatchString(rest[1:]))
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
	room   int      // for the ids that ranges and groups stand for, which keeps them linear in the plan
}

type entry struct {
	key, id string
	at      int
}

func newCatalogue(nodes []*node) *catalogue {
	const base, perTask = 10_000, 4
	c := &catalogue{room: base + perTask*len(nodes)}
	position := 0
	for i, n := range nodes {
		id := n.task.ID
		if n.group {
			id = cmp.Or(id, fmt.Sprint("group ", i)) // no clause can spell it
		} else {
			position++
			id = cmp.Or(id, fmt.Sprint(position))
		}
		c.ids, c.sorted = append(c.ids, id), append(c.sorted, entry{plan.SortKey(id), id, i})
	}
	slices.SortFunc(c.sorted, func(a, b entry) int { return cmp.Or(cmp.Compare(a.key, b.key), a.at-b.at) })
	return c
}

// spend takes room for some ids, if that much is left.
func (c *catalogue) spend(ids int) bool {
	if ids > c.room {
		return false
	}
	c.room -= ids
	return true
}

// precedes reports whether the task with an id is written before another.
func (c *catalogue) precedes(id string, at int) bool {
	i, ok := c.place(id)
	return ok && c.sorted[i].at < at
}

func seriesOf(id string) string {
	if dash := strings.LastIndexByte(id, '-'); dash >= 0 {
		return id[:dash+1]
	}
	return id[:max(strings.IndexAny(id, "0123456789"), 0)]
}

func (c *catalogue) place(id string) (int, bool) {
	return slices.BinarySearchFunc(
		c.sorted, plan.SortKey(id), func(e entry, key string) int { return cmp.Compare(e.key, key) },
	)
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
	if !c.spend(len(entries)) {
		return nil
	}
	for _, e := range entries {
		ids = append(ids, e.id)
	}
	return ids
}
