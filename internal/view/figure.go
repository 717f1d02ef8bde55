package view

import (
	"fmt"
	"strconv"
	"time"

	"ralph/internal/agent"
)

// Duration writes d in at most two units: 0.4s, 12s, 3m05s, 2h07m.
func Duration(d time.Duration) string {
	d = max(d, 0)
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case d < 950*time.Millisecond:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// Tokens writes a count briefly: 950, 12.3k, 4.5M.
func Tokens(n int64) string {
	switch {
	case n < 1000:
		return strconv.FormatInt(n, 10)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

// Cost writes what u cost in dollars, or "unknown". Only nothing is $0.00.
func Cost(u agent.Usage) string {
	switch {
	case u.CostUSD == nil:
		return "unknown"
	case *u.CostUSD > 0 && *u.CostUSD < 0.005:
		return "<$0.01"
	default:
		return fmt.Sprintf("$%.2f", *u.CostUSD)
	}
}

// Count writes a number with its noun: 1 task, 2 tasks.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Commit abbreviates a commit's id.
func Commit(id string) string { return fmt.Sprintf("%.7s", Line(id)) }

// Clock writes a local time of day, with its date unless that is now's.
func Clock(t, now time.Time) string {
	t = t.Local()
	if t.Format(time.DateOnly) == now.Local().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format("Mon 2 Jan 15:04")
}
