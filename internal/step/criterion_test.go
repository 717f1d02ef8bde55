package step

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var twoCriteria = []string{"The list is sorted.", "A bad row shows: not met"}

func TestCriteriaIn(t *testing.T) {
	for review, want := range map[string]string{
		"Result: APPROVED":                        "unknown; unknown",
		"1. met: TestSort\n2. not met: it panics": "met TestSort; not_met it panics",
		"\ufeff1. **Met** — `TestSort`\r\n\r\n2. *Cannot tell* (no data)\r\n": "met `TestSort`; unknown no data",
		"2) NOT MET it panics":                                                          "unknown; not_met it panics",
		"Criterion 1: met - sort.go:3\nAC2: FAIL":                                       "met sort.go:3; not_met",
		"PASS by sort.go\nFAIL it panics":                                               "met by sort.go; not_met it panics",
		"- the list is sorted: not met":                                                 "not_met; unknown",
		"- [not met] The list is sorted: it is reversed":                                "not_met it is reversed; unknown",
		"not met The list is sorted":                                                    "not_met; unknown",
		"- A bad row shows: not met: met, by TestRow":                                   "unknown; met by TestRow",
		"| # | Criterion | Verdict | By |\n|-|-|-|-|\n| 1 | Order | ✅ met | TestSort |": "met TestSort; unknown",
		"### 2. Bad rows\nVerdict: partially met\nOnly empty ones.":                     "unknown; not_met Only empty ones.",
		"1. met\n   TestSort\n2. met\nResult: APPROVED":                                 "met TestSort; met",
		"1. met: fine\n1. not met: on second thought":                                   "not_met on second thought; unknown",
		"1. met: a\n2. met: b\n3. not met: no docs":                                     "met a; met b; not_met no docs",
		"Sorting by date: not met":                                                      "unknown; unknown; not_met",
		"```\n1. met: a\n2. not met: b\n```":                                            "met a; not_met b",
		"Here:\n```\n1. not met: b\nResult: APPROVED\n```":                              "not_met b; unknown",

		// None of these refuses.
		"1. Ran it on the old code: failed, as it should":              "unknown; unknown",
		"1. met: last time it was not met, and TestSort would fail.":   "met last time it was not met, and TestSort would fail.; unknown",
		"Without the change:\n```\nFAIL sort\n```\n> 1. not met: old":  "unknown; unknown",
		"--- FAIL: TestSort\nFAIL\tshop\t0.1s\nFAIL\nFAIL a.test.js":   "unknown; unknown",
		"On the old code: FAIL\nLint status: failed\nFail-safe is on.": "unknown; unknown",
		"Not met: none\n## Not met\n- None.\n2 met, 0 not met":         "unknown; unknown",
	} {
		var got []string
		for _, c := range CriteriaIn(twoCriteria, review) {
			got = append(got, strings.TrimSpace(string(c.Verdict)+" "+c.Evidence))
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%q:\n got %s\nwant %s", review, got, want)
		}
	}
}

// Whatever else a review says, a plain "not met" stands and every criterion is listed.
func TestNotMetStandsAmidAnything(t *testing.T) {
	pieces := strings.Split("1.~2)~met~not met~PASS~:~|~**~(~é~\xff~\n~\n~ ~ ~The list is sorted~#~none~0.~9999.", "~")
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() string {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	for range 2000 {
		review := noise() + "\n2. not met: it panics\n" + noise()
		got := CriteriaIn(twoCriteria, review, noise())
		if got[0].Text != twoCriteria[0] || got[1].Verdict != NotMet {
			t.Fatalf("%q: %v", review, got)
		}
	}
}

func TestCitations(t *testing.T) {
	for text, want := range map[string][]Citation{
		"`./a/b.go:12`, and **README.md**.":                                                           {{Name: "a/b.go"}, {Name: "README.md"}},
		"TestSort/by_date and tests/test_a.py::test_b":                                                {{"TestSort", true}, {Name: "tests/test_a.py"}, {"test_b", true}},
		`the test "sorts by date" passes`:                                                             {{"sorts by date", true}},
		"Node.js, https://example.com/a.md, *.go, /tmp/x.txt, ../y.go, res.json(), Testing, e.g. 1.2": nil,
	} {
		if got := Citations(text); !slices.Equal(got, want) {
			t.Errorf("%q: %v, want %v", text, got, want)
		}
	}
}
