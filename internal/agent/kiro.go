package agent

// kiroProfile describes Kiro over ACP, which tells the model's words from a
// tool's output where its plain text does not.
func kiroProfile() profile {
	return profile{
		name:        "kiro",
		format:      formatACP,
		command:     command{"kiro-cli", "acp", "--effort", effortPlaceholder},
		replaceable: true,
		notices:     approvalsOff("kiro"),
		install:     "install it as kiro.dev/docs/cli describes",
		login:       "run `kiro-cli login`, or set a valid KIRO_API_KEY",
		state: func(env environment) state {
			return state{needed: []string{env.dir("KIRO_HOME", ".kiro")}, optional: env.xdg("kiro-cli")}
		},
	}
}
