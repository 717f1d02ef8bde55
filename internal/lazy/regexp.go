// Package lazy has regular expressions that are compiled when they are first used.
// Ralph has hundreds, and to compile them all would be most of a short command's time.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a compiled expression.
type Regexp func() *regexp.Regexp

// Compile is [regexp.MustCompile], put off until the first use.
func Compile(expr string) Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
