package proof

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRanTakesANameAsPeopleCiteIt(t *testing.T) {
	e := &Evidence{Passed: 4, Index: IndexOf(slices.Values([]string{
		"example.com/calc: TestAdd/two_negatives", "tests.test_io.TestRead: test_bom[utf-8]",
		"src/sum.test.js: sum › adds two numbers", "calc: tests::divides",
	}))}
	for name, want := range map[string]bool{
		"TestAdd": true, "`TestAdd/two negatives`": true, "calc.TestAdd()": true, "tests::divides": true,
		"tests/test_io.py::TestRead::test_bom": true, "sum adds two numbers": true, "sum > adds two numbers": true,
		"TestSub": false, "TestAdd/zero": false, "adds three numbers": false, "": false,
	} {
		if got := e.Ran(name); got != want {
			t.Errorf("Ran(%q) = %v, want %v", name, got, want)
		}
	}
	if none := (*Evidence)(nil); !none.Ran("TestAdd") || none.Tested() {
		t.Error("without results, no name can be denied and nothing is tested")
	}
}

func TestEvidenceIsBounded(t *testing.T) {
	for _, count := range []int{3_000, 40_000} {
		var names []string
		for i := range count {
			names = append(names, fmt.Sprintf("Test%d%s", i, strings.Repeat("x", 200)))
		}
		e := &Evidence{Passed: count, Failing: ListOf(names...), Index: IndexOf(slices.Values(names))}
		data, err := json.Marshal(e)
		if err != nil || len(data) > 10<<10 || e.Failing.Len() != count || !e.Ran(names[count-1]) {
			t.Errorf("evidence of %d tests has %d bytes and counts %d: %v", count, len(data), e.Failing.Len(), err)
		}
	}
}

func TestLines(t *testing.T) {
	e := &Evidence{Passed: 2, Indifferent: ListOf("TestOld"), Gap: "its tests pass on the old code"}
	want := []string{
		"No test fails without the work: its tests pass on the old code.",
		"These are new or changed, and pass without the work too: TestOld.",
		"Tests with the work: 2 passed, 0 failed, 0 skipped.",
	}
	if got := e.Lines(); !slices.Equal(got, want) {
		t.Errorf("Lines = %q, want %q", got, want)
	}
}
