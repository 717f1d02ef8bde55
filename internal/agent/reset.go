package agent

import (
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // CLIs name zones that a container or Windows may not know

	"ralph/internal/lazy"
)

var (
	resetSeconds = lazy.Compile(`resets_in_seconds\\?"?\s*[:=]\s*(\d{1,9})\b`)
	resetEpoch   = lazy.Compile(`(?:resets_at\\?"?\s*[:=]\s*|limit reached\|)(\d{9,10})\b`)
	resetStamp   = lazy.Compile(`(?i)(?:reset|again)\D{0,12}(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))`)
	// resetInChina matches Z.ai's form, which names no zone and is in China's.
	resetInChina = lazy.Compile(`(?:limit will reset at|将在) (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)`)
	resetSpan    = lazy.Compile(`(?i)(?:again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	spanPart     = lazy.Compile(`(?i)([\d.]+) ?(ms|[dhms])`)
	resetClock   = lazy.Compile(`(?i)(?:resets?|again)(?: at| on)? ` +
		`(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?` + // Dec 28th, 2026
		`(\d\d?)(?::(\d\d))?(?:[ \x{202f}]?([ap]m))?` + // 4:39 PM
		`(?: \(([\w/+-]+)\)| (UTC)\b)?`) // (Europe/Paris)
	// resetToday matches Codex's form, which has a date on any other day. Claude
	// Code's "resets 2am" may be tomorrow's.
	resetToday = lazy.Compile(`again at \d\d?:\d\d[ \x{202f}][AP]M$`)
)

// resetTime returns when the limit that text describes lifts, or the zero time.
// A time without a zone is in now's.
func resetTime(text string, now time.Time) time.Time {
	if m := resetSeconds().FindStringSubmatch(text); m != nil {
		return now.Add(time.Duration(number(m[1])) * time.Second)
	}
	if m := resetEpoch().FindStringSubmatch(text); m != nil {
		return time.Unix(int64(number(m[1])), 0)
	}
	if m := resetStamp().FindStringSubmatch(text); m != nil {
		at, _ := time.Parse(time.RFC3339, m[1])
		return at
	}
	if m := resetInChina().FindStringSubmatch(text); m != nil {
		at, _ := time.Parse(time.DateTime+"Z07", m[1]+"+08")
		return at
	}
	if m := resetSpan().FindStringSubmatch(text); m != nil {
		return afterSpan(m[1], now)
	}
	if m := resetClock().FindStringSubmatch(text); m != nil {
		c := clockText{month: m[1], day: m[2], year: m[3], hour: m[4], minute: m[5], half: m[6], zone: m[7] + m[8]}
		c.today = resetToday().MatchString(m[0])
		return c.next(now)
	}
	return time.Time{}
}

// afterSpan reads "5 days 22 hours 11 minutes" and "1h2m3.5s".
func afterSpan(span string, now time.Time) time.Time {
	units := map[string]time.Duration{
		"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond,
	}
	var total time.Duration
	for _, part := range spanPart().FindAllStringSubmatch(span, -1) {
		n, _ := strconv.ParseFloat(part[1], 64)
		total += time.Duration(n * float64(units[strings.ToLower(part[2])]))
	}
	if total <= 0 {
		return time.Time{}
	}
	return now.Add(total)
}

// clockText is a time of day as a CLI prints it. Only the hour is always there.
type clockText struct {
	month, day, year, hour, minute, half, zone string
	today                                      bool // even if that is past
}

// next returns the end of the minute that c names, since CLIs drop the seconds.
func (c clockText) next(now time.Time) time.Time {
	hour, minute := number(c.hour), number(c.minute)
	if c.minute == "" && c.half == "" || hour > 23 || minute > 59 {
		return time.Time{}
	}
	switch strings.ToLower(c.half) {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	if c.zone != "" {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(zone)
	}
	on := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, hour, minute+1, 0, 0, now.Location())
	}
	if c.month == "" {
		// A time just gone is a limit that is late to lift, not tomorrow's.
		for day := now.Day() - 1; ; day++ {
			if at := on(now.Year(), now.Month(), day); now.Sub(at) < time.Hour || c.today && day == now.Day() {
				return at
			}
		}
	}
	month, err := time.Parse("Jan", c.month)
	if err != nil {
		return time.Time{}
	}
	if c.year != "" {
		return on(number(c.year), month.Month(), number(c.day))
	}
	for year := now.Year() - 1; ; year++ {
		if at := on(year, month.Month(), number(c.day)); at.After(now.AddDate(0, -6, 0)) {
			return at
		}
	}
}

// number reads digits that a pattern matched; none is zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
