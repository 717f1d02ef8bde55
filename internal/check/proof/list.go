package proof

import (
	"fmt"
	"slices"
	"strings"

	"ralph/internal/file/excerpt"
)

// What a List keeps.
const (
	maxNames = 20
	maxName  = 160 // bytes
)

// A List holds the first few of some names, and counts the rest.
type List struct {
	Names []string `json:"names,omitempty"`
	More  int      `json:"more,omitempty"`
}

// ListOf returns a list of the names.
func ListOf(names ...string) List {
	var l List
	l.add(names...)
	return l
}

func (l *List) add(names ...string) {
	for _, name := range names {
		switch name = excerpt.Start(strings.Join(strings.Fields(name), " "), maxName); {
		case slices.Contains(l.Names, name):
		case len(l.Names) < maxNames:
			l.Names = append(l.Names, name)
		default:
			l.More++
		}
	}
}

// Len returns the number of names, kept or not.
func (l List) Len() int { return len(l.Names) + l.More }

// String returns the names on one line.
func (l List) String() string {
	if l.More > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(l.Names, ", "), l.More)
	}
	return strings.Join(l.Names, ", ")
}

func (l List) brief() string {
	shown := min(len(l.Names), 3)
	return List{l.Names[:shown], l.Len() - shown}.String()
}
