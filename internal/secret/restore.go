package secret

import (
	"ralph/internal/lazy"
)

var maskedName = lazy.Compile(`\[masked (\w+)\]`)

// Restore returns masked text with the value of each variable put back. One
// that has no value now stays masked.
func Restore(text string, getenv func(name string) string) string {
	return maskedName().ReplaceAllStringFunc(text, func(mask string) string {
		if value := getenv(maskedName().FindStringSubmatch(mask)[1]); value != "" {
			return value
		}
		return mask
	})
}
