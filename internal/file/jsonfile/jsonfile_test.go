package jsonfile_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/file/jsonfile"
)

func TestLayout(t *testing.T) {
	fits := strings.Repeat("x", 69)
	for _, tt := range []struct{ was, value, want string }{
		{"", `{"a":["<b>",1],"c":[]}`, "{\n  \"a\": [\"<b>\", 1],\n  \"c\": []\n}\n"},
		{"", `{"a":["` + fits + `"]}`, "{\n  \"a\": [\"" + fits + "\"]\n}\n"},
		{"", `{"a":["x` + fits + `"]}`, "{\n  \"a\": [\n    \"x" + fits + "\"\n  ]\n}\n"},
		{"", `[{"a":["[","]"]}]`, "[\n  {\n    \"a\": [\"[\", \"]\"]\n  }\n]\n"},
		{"{\r\n\t\"z\": 0\r\n}", `{"a":[true]}`, "{\n\t\"a\": [true]\n}\n"},
	} {
		if got := string(jsonfile.Replace([]byte(tt.was), json.RawMessage(tt.value))); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.value, got, tt.want)
		}
	}
}

func TestTheValueStaysTheSame(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("[]{},\" \n\\é")))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(text, rapid.SliceOf(rapid.SliceOf(text))).Draw(t, "value")
		var got map[string][][]string
		if err := json.Unmarshal(jsonfile.Encode(want), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
