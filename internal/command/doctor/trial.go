package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/proc/sandbox"
	"ralph/internal/secret"
	"ralph/internal/step"
)

const (
	trialTopic  = "trial"
	trialLimit  = 5 * time.Minute
	trialPrompt = `This is a test of your setup. In the current folder, create a file named hello.txt that holds the
word hello. Do nothing else. Then end your reply with this line:

<promise>DONE</promise>
`
)

// A Trial has agents do one tiny step each, in a repository made for it.
type Trial struct {
	Root    string // the user's checkout, where an agent's own script is found
	Config  *config.Config
	Sandbox *sandbox.Policy
	Mask    *secret.Masker
}

// Run tries each of the choices, one after the other.
func (t Trial) Run(ctx context.Context, choices []config.Choice) (findings []Finding) {
	for _, choice := range choices {
		f, err := t.try(ctx, choice)
		if err != nil {
			f = Failure(Stop, trialTopic, err)
		}
		label := strings.Join(strings.Fields(choice.Agent+" "+choice.Model+" "+string(choice.Effort)), " ")
		f.Text = t.Mask.Mask(label + ": " + f.Text)
		findings = append(findings, f)
	}
	return findings
}

func (t Trial) try(ctx context.Context, choice config.Choice) (f Finding, err error) {
	a, err := agent.New(choice.Agent, t.Config.Agents[choice.Agent])
	if err != nil {
		return Finding{}, err
	}
	scratch, err := os.MkdirTemp("", "ralph-doctor-")
	if err != nil {
		return Finding{}, fmt.Errorf("make a folder for the trial: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	req, err := t.request(ctx, a, choice, scratch)
	if err != nil {
		return Finding{}, err
	}
	start := time.Now()
	result, err := a.Run(ctx, req, nil)
	if err != nil {
		return Finding{}, err
	}
	entries, err := os.ReadDir(req.Dir)
	wrote := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() != ".git" })
	return judge(result, wrote, time.Since(start)), err
}

func (t Trial) request(ctx context.Context, a *agent.Agent, c config.Choice, scratch string) (agent.Request, error) {
	dir := filepath.Join(scratch, "repo")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return agent.Request{}, err
	}
	if _, err := git.Init(ctx, dir, "Ralph", "ralph@localhost"); err != nil {
		return agent.Request{}, err
	}
	grant, err := t.Sandbox.Grant(sandbox.Step{
		Folders: []string{dir}, State: a.StateDirs(os.Environ()), Temp: filepath.Join(scratch, "tmp"),
	})
	req := agent.Request{
		Prompt: trialPrompt, Model: a.Model(c.Model), Effort: c.Effort,
		Dir: dir, Root: t.Root, Writable: grant.Writable,
		Timeout: min(cmp.Or(t.Config.Limits.Step, trialLimit), trialLimit),
		Env: append(grant.Env,
			"RALPH_TASK_ID=doctor", "RALPH_STEP="+step.Implement,
			"RALPH_ATTEMPT=1", "RALPH_SLOT=1", "RALPH_MODEL="+c.Model),
	}
	if a.Plain() {
		req.StopOn = func(line string) bool { return step.Claims(line, nil) }
	}
	return req, err
}

func judge(r agent.Result, wrote bool, took time.Duration) Finding {
	if !wrote {
		r = r.Stalled()
	}
	why := cmp.Or(r.Detail, string(r.Outcome))
	switch claimed := step.Claims(r.Message, nil); {
	case r.Outcome == agent.UsageLimit, r.Outcome == agent.Transient:
		return Finding{Stop, trialTopic, why, "a run would wait for this to pass; try again later"}
	case r.Outcome != agent.Finished:
		return Finding{Stop, trialTopic, why, cmp.Or(r.Cure, "start the agent yourself to see what it needs")}
	case !claimed:
		const cure = "check that it reads the prompt, and that its format is right"
		return Finding{Stop, trialTopic, "it ended without the <promise>DONE</promise> that it was asked for", cure}
	case !wrote:
		const cure = "check that it may edit files without asking"
		return Finding{Warning, trialTopic, "it answered, but did not write the file that it was asked for", cure}
	}
	text := "wrote a file and said so in " + took.Round(100*time.Millisecond).String()
	if tokens := r.Usage.Tokens(); tokens > 0 {
		text += fmt.Sprintf(", %d tokens", tokens)
	}
	if cost := r.Usage.CostUSD; cost != nil {
		text += fmt.Sprintf(", $%.4f", *cost)
	}
	return fine(trialTopic, text)
}
