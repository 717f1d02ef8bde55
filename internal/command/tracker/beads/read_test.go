package beads

import (
	"fmt"
	"strings"
	"testing"
)

const export = `{"_type":"memory","key":"k","value":"v"}
{"id":"s-1","title":"Schema","status":"in_progress","priority":0,"acceptance_criteria":"It migrates\n- and rolls\n  back"}
{"id":"s-2","title":"Epic","status":"open","priority":2,"labels":["web"],"dependencies":[{"depends_on_id":"s-1","type":"blocks"},{"depends_on_id":"s-4","type":"blocks"}]}

{"id":"s-3","title":"Part","status":"open","priority":1,"labels":["web"],"dependencies":[{"depends_on_id":"s-2","type":"parent-child"},{"depends_on_id":"s-5","type":"related"}]}
{"id":"s-4","title":"Other part","status":"closed","dependencies":[{"depends_on_id":"s-2","type":"parent-child"}]}
{"id":"s-5","title":"Someday","status":"deferred","priority":4}
`

func TestExportBecomesIssues(t *testing.T) {
	issues, err := parse([]byte(strings.ReplaceAll(export, "\n{", "\r\n{")))
	if err != nil {
		t.Fatal(err)
	}
	read := func(s Selection) string {
		b, err := batchOf(issues, s, nil)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		for _, i := range b.Issues {
			fmt.Fprintf(&out, "%s P%v %q %v %s\n", i.ID, i.Priority, i.Criteria, i.Blockers, i.Hold)
		}
		return fmt.Sprint(out.String(), b.LeftOut)
	}
	const epic = "s-2 P2 [] [{s-1 true} {s-4 false} {s-3 true} {s-4 false}] \ns-3 P1 [] [{s-1 true}] \n"
	want := `s-1 P0 ["It migrates" "and rolls back"] [] ` + "\n" + epic + "s-5 P4 [] [] its status in Beads is deferred\n[]"
	if got := read(Selection{}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	want = epic + "[{s-4 it is closed} {s-9 Beads has no such issue}]"
	if got := read(Selection{Labels: []string{"web"}, IDs: []string{"s-4", "s-9"}}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestABrokenExportNamesItsLine(t *testing.T) {
	if _, err := parse([]byte(export + `{"id":`)); err == nil || !strings.Contains(err.Error(), "line 8") {
		t.Errorf("got %v", err)
	}
}
