package flow

import (
	"bytes"
	"encoding/json"
	"time"
)

// JSON returns a value as the content of a file that people read: indented,
// and with no character escaped for HTML's sake. The value must be one that
// encoding/json can encode.
func JSON(value any) []byte {
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return file.Bytes()
}

// Stamp returns a time as the flows' files hold it: UTC, to the second.
func Stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
