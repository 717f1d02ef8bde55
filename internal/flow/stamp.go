package flow

import "time"

// Stamp returns a time as the flows' files hold it: UTC, to the second.
func Stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
