// Package rdd works through a folder of numbered specs: implement, check, land.
// The agent claims a spec with a magic phrase, and memory lives in AGENTS.md
// and the git history, not in a progress log.
package rdd

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"ralph/internal/flow"
	"ralph/internal/plan"
	"ralph/internal/step"
)

//go:embed prompts
var embedded embed.FS

// The flow's defaults.
const (
	name            = "rdd"
	defaultAttempts = 5
	defaultPhrase   = "SPEC_COMPLETE"
	defaultLog      = "docs/logs/agent-run.log"
)

// Flow is the rdd flow. Its zero value has the defaults.
type Flow struct {
	flags *pflag.FlagSet

	phrase, logPath    string
	exe, args          string
	specsDir, donePath string
	attempts           int
}

var _ interface {
	flow.Configurer
	flow.Noter
	flow.Announcer
} = (*Flow)(nil)

// Profile returns the flow's defaults.
func (*Flow) Profile() flow.Profile {
	return flow.Profile{
		Name:  name,
		Kinds: []plan.Kind{plan.SpecFolder},
		Agent: codex, Attempts: defaultAttempts, Prompts: flow.Prompts(embedded),
	}
}

func (f *Flow) log() string { return cmp.Or(f.logPath, defaultLog) }

// Paths names the log, and the documents that describe the whole product.
func (f *Flow) Paths(*plan.Plan) flow.Paths {
	return flow.Paths{Reads: []string{"docs/specifications.md", "plan.md"}, Own: []string{plan.Literal(f.log())}}
}

// Next implements, checks and lands.
func (f *Flow) Next(t flow.Turn) flow.Move {
	implement := flow.Agent(step.Implement, step.Builds)
	implement.Phrases = []string{cmp.Or(f.phrase, defaultPhrase)}
	implement.Patient = true
	implement.Data = slices.DeleteFunc(slices.Sorted(maps.Keys(t.Files)), t.Plan.Owns)
	move := flow.First(t, flow.Build(implement), flow.Verify, flow.ReviewIfNeeded, land)
	if run, ok := move.(flow.Run); ok && run[0].Kind == step.Agent {
		run[0].Log = step.LogCopy{
			Path:   f.log(),
			Header: fmt.Sprintf("=== {time} | %s | attempt %d ===\n", spec(t.History), t.History.Attempt()),
		}
	}
	return move
}

func land(t flow.Turn) flow.Move {
	return flow.AsProposed(t, cmp.Or(flow.Line(t.Task.Title), flow.Line(t.Task.ID)))
}
