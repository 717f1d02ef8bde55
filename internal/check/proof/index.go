package proof

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"unicode"

	"ralph/internal/lazy"
)

// An Index is a Bloom filter of the names of the tests that ran. It never
// denies one that did. Past a few thousand names it grows no further, and
// admits more and more that did not.
type Index []byte

const (
	bytesPerKey        = 3
	minIndex, maxIndex = 64, 4 << 10
	probes             = 5
)

// IndexOf returns an index of the names.
func IndexOf(names iter.Seq[string]) Index {
	keys := map[string]bool{}
	for name := range names {
		parts := nameParts(name)
		for i, part := range parts {
			keys[part], keys[strings.Join(parts[i:], "")] = true, true
		}
		if len(keys) > 8*maxIndex {
			return Index{0xff} // it would be full
		}
	}
	x := make(Index, min(max(bytesPerKey*len(keys), minIndex), maxIndex))
	for key := range keys {
		for _, bit := range x.bits(key) {
			x[bit/8] |= 1 << (bit % 8)
		}
	}
	return x
}

func (x Index) bits(key string) []uint32 {
	sum := sha256.Sum256([]byte(key))
	bits := make([]uint32, probes)
	for i := range bits {
		bits[i] = binary.BigEndian.Uint32(sum[4*i:]) % uint32(8*len(x))
	}
	return bits
}

// has goes by the last part of a name, which is all that every way to cite a test has in common.
func (x Index) has(name string) bool {
	parts := nameParts(name)
	if len(x) == 0 || len(parts) == 0 {
		return false
	}
	return !slices.ContainsFunc(x.bits(parts[len(parts)-1]), func(bit uint32) bool { return x[bit/8]&(1<<(bit%8)) == 0 })
}

var (
	separator  = lazy.Compile(`::|: | [›>] |[/#.]`)
	parameters = lazy.Compile(`(\[.*\]|\(.*\))+$`)
)

// nameParts returns the file, groups and title in a test's name, each as its letters and digits in lower case.
func nameParts(name string) []string {
	var parts []string
	for _, part := range separator().Split(parameters().ReplaceAllString(strings.Trim(name, "`'\" "), ""), -1) {
		if part = letters(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
