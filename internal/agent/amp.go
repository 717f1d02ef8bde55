package agent

// ampProfile describes Amp, which prints Claude Code's events and has modes in
// place of models.
func ampProfile() profile {
	return profile{
		name:    "amp",
		format:  "amp",
		command: command{"amp", "--dangerously-allow-all", "-x", "--stream-json", "-m", modelPlaceholder},
		notices: approvalsOff("amp"),
		install: "install it with `npm install -g @ampcode/cli`",
		login:   "run `amp login`, or set a valid AMP_API_KEY",
		state: func(env environment) state {
			return state{needed: env.xdg("amp"), optional: []string{env.home(".amp")}}
		},
	}
}
