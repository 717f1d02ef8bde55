// Package browser loads a web page in the user's Chrome or Chromium, headless
// and with an empty profile, and reports what went wrong on it.
package browser

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"ralph/internal/proc"
)

// Find returns the path of the configured browser or, if configured is empty,
// of the first one installed.
func Find(configured string) (string, error) {
	if configured != "" {
		path, err := proc.LookPath(configured)
		if err != nil {
			return "", fmt.Errorf(
				"find browser: %w; correct the setting, or remove it to use an installed Chrome or Chromium", err,
			)
		}
		return path, nil
	}
	for _, name := range candidates() {
		if path, err := proc.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no browser found; install Chrome or Chromium, or set RALPH_BROWSER to its path")
}

func candidates() []string {
	names := []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"}
	switch runtime.GOOS {
	case "darwin":
		for _, root := range []string{"/", os.Getenv("HOME")} {
			for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
				names = append(names, filepath.Join("/", root, "Applications", app+".app", "Contents", "MacOS", app))
			}
		}
	case "windows":
		for _, program := range []string{`Google\Chrome\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`} {
			for _, variable := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				if root := os.Getenv(variable); root != "" {
					names = append(names, filepath.Join(root, program))
				}
			}
		}
	}
	return names
}

// switches keep the browser from showing itself, calling home or asking for
// the user's keyring.
var switches = []string{
	"headless", "disable-gpu", "disable-quic", "disable-dev-shm-usage", "hide-scrollbars", "mute-audio",
	"no-first-run", "no-default-browser-check", "disable-default-apps", "disable-extensions",
	"disable-background-networking", "disable-component-update", "disable-sync", "disable-breakpad",
	"password-store=basic", "use-mock-keychain", "allow-insecure-localhost",
}
