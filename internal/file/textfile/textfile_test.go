package textfile_test

import (
	"testing"

	"ralph/internal/file/textfile"
)

func TestDecodeAndEncodeAgain(t *testing.T) {
	for name, tt := range map[string]struct{ file, text, newline string }{
		"empty":     {"", "", "\n"},
		"plain":     {"é\n", "é\n", "\n"},
		"not UTF-8": {"\xe9\r\n", "\xe9\r\n", "\r\n"},
		"UTF-8":     {"\xef\xbb\xbfé\r\n", "é\r\n", "\r\n"},
		"UTF-16LE":  {"\xff\xfe\xe9\x00\r\x00\n\x00", "é\r\n", "\r\n"},
		"UTF-16BE":  {"\xfe\xff\x00\xe9\x00\n", "é\n", "\n"},
	} {
		text := textfile.Decode([]byte(tt.file))
		if string(text) != tt.text || textfile.Newline(text) != tt.newline {
			t.Errorf("%s: decoded as %q with the line ending %q", name, text, textfile.Newline(text))
		}
		if file := textfile.EncodeLike([]byte(tt.file), text); string(file) != tt.file {
			t.Errorf("%s: encoded as %q, want %q", name, file, tt.file)
		}
	}
}
