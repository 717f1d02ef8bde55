package agent

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"ralph/internal/file/textfile"
)

// ampProfile describes Amp, which prints Claude Code's events and has modes in
// place of models.
func ampProfile() profile {
	return profile{
		name:          "amp",
		format:        "amp",
		command:       []string{"amp", "--dangerously-allow-all", "-x", "--stream-json", "-m", modelPlaceholder},
		notices:       approvalsOff("amp"),
		install:       "install it with `npm install -g @ampcode/cli`",
		login:         "run `amp login`, or set a valid AMP_API_KEY",
		state:         func(env environment) []string { return env.xdg("amp") },
		optionalState: func(env environment) []string { return []string{env.home(".amp")} },
		probe:         probeAmp,
	}
}

func probeAmp(_ context.Context, p *prober) {
	const setting = "amp.experimental.autoHandoff"
	path := cmp.Or(p.env["AMP_SETTINGS_FILE"], filepath.Join(p.env.dir("XDG_CONFIG_HOME", ".config"), "amp", "settings.json"))
	if data, err := os.ReadFile(path); err == nil {
		settings, err := hujson.Parse(textfile.Decode(data))
		if err != nil {
			p.report(Problem{What: path + " is not valid: " + err.Error(), Cure: "correct that file"})
			return
		}
		if v := settings.Find("/" + setting); v != nil && v.Value.Kind() != 'f' && v.Value.Kind() != 'n' {
			return
		}
	}
	p.report(Problem{
		What:   "auto-handoff is off, so a task that fills Amp's context fails",
		Cure:   `add "` + setting + `": {"context": 90} to ` + path,
		Advice: true,
	})
}
