package plan

import (
	"math"
	"strconv"
	"strings"

	"ralph/internal/lazy"
)

var (
	priorityNumber = lazy.Compile(`^p?\s*(-?\d+(\.\d+)?)`)
	priorityWord   = lazy.Compile(`[a-z]+`)
	priorityWords  = map[string]float64{
		"critical": 0, "blocker": 0, "urgent": 0, "highest": 0,
		"high": 1, "must": 1,
		"medium": 2, "normal": 2, "should": 2,
		"low": 3, "could": 3, "nice": 3,
		"lowest": 4,
	}
)

// ParsePriority reads a number, "P1", or a word such as "high" or "Must".
func ParsePriority(text string) (float64, bool) {
	if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
		return n, true
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if m := priorityNumber().FindStringSubmatch(text); m != nil {
		n, err := strconv.ParseFloat(m[1], 64)
		return n, err == nil
	}
	n, ok := priorityWords[priorityWord().FindString(text)]
	return n, ok
}

// Unranked is the priority of a task that has none: it runs after the others.
const Unranked = 999
