package step

import (
	"slices"
	"testing"
)

func TestFindings(t *testing.T) {
	for message, want := range map[string][]string{
		"Result: APPROVED": nil,
		"I would use `<finding>text</finding>`.\nResult: APPROVED":            nil,
		"<finding>None.</finding><finding> </finding>":                        nil,
		"<finding>a\n- <finding>b\nResult: APPROVED":                          {"a", "b"},
		`<finding severity="high">a</finding>`:                                {"a"},
		"No <finding> tag is needed.\nResult: APPROVED":                       nil,
		"- <finding>a</finding>\r\n<Finding>\r\nb\nc\r\n</Finding>":           {"a", "b\nc"},
		"<finding>a</finding><finding>a</finding>":                            {"a"},
		"Each is in a <finding> tag:\n`<finding>nothing calls Add</finding>`": {"nothing calls Add"},
	} {
		if got := Findings(message); !slices.Equal(got, want) {
			t.Errorf("Findings(%q) = %q, want %q", message, got, want)
		}
	}
}
