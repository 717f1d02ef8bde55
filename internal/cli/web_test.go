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
	testscript.Run(t, params)
}

// cmdGet prints what is at a path below the address in $WORK/address.
func cmdGet(ts *testscript.TestScript, _ bool, args []string) {
	response, err := http.Get(strings.TrimSpace(ts.ReadFile(ts.Getenv("WORK")+"/address")) + args[0])
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
}
