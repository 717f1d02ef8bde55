// Package textfile turns the bytes of a user's file into text and back.
package textfile

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8 without its byte order mark. Line endings stay,
// and so does every byte of a file that has no mark.
func Decode(data []byte) []byte {
	// The decoders replace what they cannot read; none of them fails.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// Text returns data as Decode does, with plain newlines.
func Text(data []byte) string {
	return string(bytes.ReplaceAll(Decode(data), []byte("\r\n"), []byte("\n")))
}

// EncodeLike returns text with the byte order mark and encoding of original.
func EncodeLike(original, text []byte) []byte {
	if bytes.HasPrefix(original, []byte(utf8Mark)) { // an encoder would replace stray bytes
		return append([]byte(utf8Mark), text...)
	}
	for mark, enc := range encodings {
		if bytes.HasPrefix(original, []byte(mark)) {
			data, _ := enc.NewEncoder().Bytes(text) // Unicode encodes any text
			return data
		}
	}
	return text
}

const utf8Mark = "\xef\xbb\xbf"

var encodings = map[string]encoding.Encoding{
	"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// Newline returns the line ending that text uses.
func Newline(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
