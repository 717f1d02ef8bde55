package agent

import "slices"

// Effort is how hard a model thinks. The empty one leaves that to the CLI.
type Effort string

// The levels of Effort.
const (
	Low       Effort = "low"
	Medium    Effort = "medium"
	High      Effort = "high"
	ExtraHigh Effort = "xhigh"
	Max       Effort = "max"
)

// Efforts returns the levels, lowest first.
func Efforts() []Effort { return []Effort{Low, Medium, High, ExtraHigh, Max} }

// within returns the highest of the offered levels that is not above e, or the
// empty one if there is none. Nil offers every level.
func (e Effort) within(offered []Effort) Effort {
	if offered == nil {
		return e
	}
	levels := Efforts()
	for _, level := range slices.Backward(levels[:slices.Index(levels, e)+1]) {
		if slices.Contains(offered, level) {
			return level
		}
	}
	return ""
}
