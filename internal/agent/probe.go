package agent

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"ralph/internal/lazy"
	"ralph/internal/proc"
)

// probeLimit bounds a whole Probe. Some CLIs unpack themselves on first start.
const probeLimit = 30 * time.Second

// Health is what Probe found.
type Health struct {
	Version  string    `json:"version,omitempty"` // empty if unknown
	Login    string    `json:"login,omitempty"`   // how it is logged in; empty if it is not, or will not say
	Problems []Problem `json:"problems,omitempty"`
}

// Problem is something that the user should put right.
type Problem struct {
	What   string `json:"what"`
	Cure   string `json:"cure"`
	Advice bool   `json:"advice,omitempty"` // the agent runs all the same
}

// Probe looks at the agent's installation, login and settings. It spends no
// tokens, and so never starts a command or wrapper that the user wrote.
func (a *Agent) Probe(ctx context.Context, root string) Health {
	env := a.environment(os.Environ())
	program, problem := a.program(root, env)
	if problem != nil {
		return Health{Problems: []Problem{*problem}}
	}
	if a.profile.custom || a.profile.provider != nil && a.profile.provider.wrapped {
		return Health{}
	}
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	p := &prober{profile: a.profile, program: program, dir: root, env: env}
	if p.checkVersion(ctx) && a.profile.probe != nil {
		a.profile.probe(ctx, p)
	}
	return p.health
}

type prober struct {
	profile      profile
	program, dir string
	env          environment
	health       Health
}

func (p *prober) report(problem Problem) { p.health.Problems = append(p.health.Problems, problem) }

// ask runs the CLI with args and returns the last lines of its two streams.
func (p *prober) ask(ctx context.Context, args ...string) (stdout, stderr string, code int, err error) {
	var out, errs recentLines
	outLines, errLines := textLines(out.add), textLines(errs.add)
	code, err = proc.Run(ctx, proc.Cmd{
		Args: append([]string{p.program}, args...), Dir: p.dir, Env: p.env.list(),
		Stdout: writerFunc(outLines.write), Stderr: writerFunc(errLines.write),
	})
	outLines.flush()
	errLines.flush()
	return out.text(), errs.errorText(), code, err
}

var versionNumber = lazy.Compile(`\d+\.\d+(\.\d+)?(-[\w.]*\w)?`)

func (p *prober) checkVersion(ctx context.Context) (runs bool) {
	stdout, stderr, code, err := p.ask(ctx, "--version")
	if err == nil && code != 0 {
		err = fmt.Errorf("exit status %d: %s", code, oneLine(stderr))
	}
	if err != nil {
		p.report(
			Problem{What: fmt.Sprintf("`%s --version` failed: %v", p.profile.command[0], err), Cure: "re" + p.profile.install},
		)
		return false
	}
	p.health.Version = versionNumber().FindString(stdout)
	return true
}

// checkLogin runs a command that exits 0 if the user is logged in.
func (p *prober) checkLogin(ctx context.Context, args ...string) {
	switch _, _, code, err := p.ask(ctx, args...); {
	case err != nil:
		command := p.profile.command[0] + " " + strings.Join(args, " ")
		p.report(
			Problem{
				What: fmt.Sprintf("`%s` failed: %v", command, err), Cure: "run it yourself to check the login", Advice: true,
			},
		)
	case code != 0:
		p.report(Problem{What: "not logged in", Cure: p.profile.login})
	default:
		p.health.Login = "logged in"
	}
}
