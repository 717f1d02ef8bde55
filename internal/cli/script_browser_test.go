package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"ralph/internal/check/browser"
)

// cmdBrowser puts the machine's browser on the script's PATH.
func cmdBrowser(ts *testscript.TestScript, _ bool, _ []string) {
	path, err := browser.Find("")
	ts.Check(err)
	ts.Check(os.Symlink(path, filepath.Join(ts.Getenv("WORK"), "bin", filepath.Base(path))))
}

// serveFiles is a web app for scripts: the current folder, served on $PORT.
func serveFiles() {
	fmt.Fprintln(os.Stderr, http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.FileServer(http.Dir("."))))
	os.Exit(1)
}
