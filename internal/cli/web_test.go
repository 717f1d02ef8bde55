package cli

import (
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestWeb(t *testing.T) {
	params := scriptParams(t)
	params.Files = []string{"testdata/web.txtar"}
	params.Cmds = maps.Clone(params.Cmds)
	params.Cmds["get"] = cmdGet
	params.Cmds["order"] = cmdOrder
	testscript.Run(t, params)
}

// address returns the dashboard's, from $WORK/address.
func address(ts *testscript.TestScript) string {
	return strings.TrimSpace(ts.ReadFile(ts.Getenv("WORK") + "/address"))
}

// cmdGet prints what is at a path of the dashboard.
func cmdGet(ts *testscript.TestScript, _ bool, args []string) {
	request(ts, http.MethodGet, args[0], "")
}

// cmdOrder gives the dashboard an order in JSON, and prints its answer.
func cmdOrder(ts *testscript.TestScript, _ bool, args []string) {
	request(ts, http.MethodPost, "orders", args[0])
}

func request(ts *testscript.TestScript, method, path, body string) {
	r, err := http.NewRequest(method, address(ts)+path, strings.NewReader(body))
	ts.Check(err)
	response, err := http.DefaultClient.Do(r)
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
}
