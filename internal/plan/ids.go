package plan

import (
	"fmt"
	"strconv"
	"strings"

	"ralph/internal/lazy"
)

// SortKey is the same for US-001 and us1, and sorts 2 before 10.
func SortKey(id string) string {
	const zeros = "000000000000"
	var key strings.Builder
	key.Grow(len(id) + len(zeros))
	for id = strings.ToUpper(id); id != ""; {
		digits := len(id) - len(strings.TrimLeft(id, "0123456789"))
		if digits > 0 {
			key.WriteString(zeros[min(digits, len(zeros)):])
			key.WriteString(id[:digits])
		} else if id[0] != '-' {
			key.WriteByte(id[0])
		}
		id = id[max(digits, 1):]
	}
	return key.String()
}

var lastNumber = lazy.Compile(`^(.*?)(\d+)[a-z]?$`)

// NextID returns an id in the series and width of model that is higher than all
// the taken ones: US-010 after US-009, 2.3 after 2.2. If model has no number,
// a series is begun with it.
func NextID(model string, taken []string) string {
	series, width := model+"-", 1
	if m := lastNumber().FindStringSubmatch(model); m != nil {
		series, width = m[1], len(m[2])
	}
	highest := 0
	for _, id := range append([]string{model}, taken...) {
		if len(id) > len(series) && strings.EqualFold(id[:len(series)], series) {
			rest := id[len(series):]
			n, _ := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]) // 0 without a number
			highest = max(highest, n)
		}
	}
	return fmt.Sprintf("%s%0*d", series, width, highest+1)
}

// IDs returns the ids that the plan gives its tasks.
func (p *Plan) IDs() []string {
	var ids []string
	for i := range p.Tasks {
		if t := &p.Tasks[i]; t.HasID() {
			ids = append(ids, t.ID)
		}
	}
	return ids
}
