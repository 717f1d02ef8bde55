package check

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// maxCompared is how much of a check's output is compared with an earlier run's.
const maxCompared = 2 << 20

// tooMany is the one complaint of output that is past that limit.
const tooMany = "[ralph: the output is over 2 MiB, too much to compare]"

var (
	// figure matches what differs between two runs that say the same: line numbers, times, addresses.
	figure = lazy.Compile(`\b(0x[0-9a-f]+|\d+([.,]\d+)*([nµum]?s|[mh]|min)?)\b|\btmp[.\w-]+|\bgo-build\d+`)
	// chatter matches lines, without their figures, that go with complaints and are none: totals and quoted source.
	chatter = lazy.Compile(`(?i)^[>#\s]*[|│]|^[\s^~|-]*$|^(compiling|checking|building|downloading|finished) |` +
		`^[^:]*# (\w+ ){0,2}(errors?|warnings?|problems?|issues?|failed|failing|failures?|passed|passing|offenses?)\b`)
	// pointed matches a line that names a place or a fault.
	pointed = lazy.Compile(`(?i)\S:#|\(#\)|error|warn|fail|not ok|[✕✗✖×]`)
)

// Complaints holds the lines of a failed check's output, by what is left of
// each without its figures. It tells what is new in a check that was red
// before and has no results by test.
type Complaints map[string][]string

// Since returns the lines that old does not have, or has fewer of. A tool
// whose complaints name a place or a fault is judged by such lines alone.
func (c Complaints) Since(old Complaints) []string {
	switch {
	case old[tooMany] != nil:
		return nil
	case c[tooMany] != nil:
		return c[tooMany]
	}
	selective := slices.ContainsFunc(slices.Collect(maps.Keys(old)), pointed().MatchString)
	var added []string
	for gist, lines := range c {
		if len(lines) > len(old[gist]) && (!selective || pointed().MatchString(gist)) {
			// Those that stand as they did are surely old. Of the rest, any may be the new one.
			known := slices.Sorted(slices.Values(old[gist]))
			fresh := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
				_, found := slices.BinarySearch(known, line)
				return found
			})
			if len(fresh) == 0 {
				fresh = lines[:1]
			}
			added = append(added, fresh...)
		}
	}
	slices.Sort(added)
	return added
}

// A transcript is a writer that keeps as much output as is compared.
type transcript struct {
	text []byte
	cut  bool
}

func (t *transcript) Write(p []byte) (int, error) {
	if t.cut = t.cut || len(t.text)+len(p) > maxCompared; !t.cut {
		t.text = append(t.text, p...)
	}
	return len(p), nil
}

// complaints reads the output of a check that ran in the folder root, or below it.
func (t *transcript) complaints(root string) Complaints {
	if t.cut {
		return Complaints{tooMany: {tooMany}}
	}
	c := Complaints{}
	for raw := range bytes.Lines(t.text) {
		line := readable(bytes.TrimSuffix(raw, []byte("\n")))
		if root != "" {
			line = strings.ReplaceAll(line, root, ".")
		}
		if gist := gistOf(line); !passing().MatchString(line) && !chatter().MatchString(gist) {
			c[gist] = append(c[gist], line)
		}
	}
	return c
}

func gistOf(line string) string {
	return strings.Join(strings.Fields(figure().ReplaceAllString(line, "#")), " ")
}
