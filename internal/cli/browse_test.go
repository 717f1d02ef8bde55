package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runBrowse(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	cmd := browseCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestBrowseRefusesBadInput(t *testing.T) {
	t.Setenv("RALPH_BROWSER", filepath.Join(t.TempDir(), "absent"))
	for want, args := range map[string][]string{
		"TARGET=TEXT":          {"example.invalid", "--type", "input[name=q]"},
		"use Enter":            {"example.invalid", "--press", "F13"},
		"it is empty":          {"example.invalid", "--wait", ""},
		"not a page's address": {"ftp://example.invalid"},
		"correct the setting":  {"example.invalid"},
	} {
		if _, err := runBrowse(t, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", args, err, want)
		}
	}
}

func TestBrowseActsInOrder(t *testing.T) {
	if os.Getenv("RALPH_TEST_BROWSER") == "" {
		t.Skip("set RALPH_TEST_BROWSER=1 to test in Chromium")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(
			w,
			`<!doctype html><input name=q><button onclick="p.append(document.querySelector('input').value, ';')">Add</button><p id=p>`,
		)
	}))
	defer server.Close()
	evidence := t.TempDir()
	t.Setenv("RALPH_EVIDENCE_DIR", evidence)

	out, err := runBrowse(
		t, server.URL, "--type", "[name=q]=a", "--click", "Add", "--type", "input==b", "--click", "button", "--wait",
		"a;a=b;",
	)
	if shots, _ := filepath.Glob(filepath.Join(evidence, "*.png")); err != nil || len(shots) != 1 {
		t.Errorf("error %v, screenshots %q, output:\n%s", err, shots, out)
	}
}
