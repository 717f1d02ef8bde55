// Package doctor looks for what would stop a run, or spoil it. It runs no check
// and changes nothing, and only a Trial gives an agent a prompt.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/check/browser"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/project"
	"ralph/internal/view"
)

// Level says how much a finding matters.
type Level int

// The levels of a finding.
const (
	Fine    Level = iota
	Aside         // of no concern to this run
	Warning       // the run starts all the same
	Stop
)

// Finding is one thing that was looked at.
type Finding struct {
	Level             Level
	Topic, Text, Cure string
}

func fine(topic, text string) Finding { return Finding{Topic: topic, Text: text} }

// Failure returns the finding for one of Ralph's errors, which name their cure
// after the last semicolon.
func Failure(level Level, topic string, err error) Finding {
	f := Finding{Level: level, Topic: topic, Text: err.Error()}
	if i := strings.LastIndex(f.Text, "; "); i >= 0 && !strings.Contains(f.Text, "\n") {
		f.Text, f.Cure = f.Text[:i], f.Text[i+2:]
	}
	return f
}

// Git looks at git itself, at whether it can commit unattended, and at the checkout.
func Git(ctx context.Context, repo *git.Repo) []Finding {
	findings := []Finding{gitVersion(ctx, repo)}
	if err := repo.CanCommit(ctx); err != nil {
		findings = append(findings, Failure(Stop, "commits", err))
	} else if who, signed, err := repo.Committer(ctx); err != nil {
		findings = append(findings, Failure(Stop, "commits", err))
	} else if signed {
		findings = append(findings, fine("commits", "by "+who+"; signing works unattended"))
	} else {
		findings = append(findings, fine("commits", "by "+who+", unsigned"))
	}
	if hooks := slices.Sorted(maps.Keys(repo.CommitHooks())); len(hooks) > 0 {
		findings = append(findings, fine("hooks", strings.Join(hooks, ", ")+" will run on each task's commit"))
	}
	if op := repo.HalfDone(); op != "" {
		findings = append(findings, Finding{Warning, "checkout", "a " + op + " is under way", "finish or abort it"})
	}
	if pid, live := journal.Holder(journal.In(repo.GitDir)); live {
		findings = append(findings, Failure(Stop, "checkout", &journal.BusyError{PID: pid}))
	}
	return findings
}

func gitVersion(ctx context.Context, repo *git.Repo) Finding {
	version, err := repo.Version(ctx)
	if err != nil {
		return Failure(Stop, "git", err)
	}
	have := make([]int, 2)
	if _, err := fmt.Sscanf(version, "%d.%d", &have[0], &have[1]); err == nil && slices.Compare(have, []int{2, 38}) < 0 {
		return Finding{Stop, "git", version + " is too old", "install version 2.38 or later"}
	}
	return fine("git", version)
}

// Plan looks at a plan that could be read.
func Plan(p *plan.Plan) []Finding {
	open := 0
	for _, t := range p.Tasks {
		if t.Status == plan.Open {
			open++
		}
	}
	text := fmt.Sprintf("%s, %d of %s open", p.Path, open, view.Count(len(p.Tasks), "task"))
	problems := p.Validate()
	if i := slices.IndexFunc(problems, func(p plan.Problem) bool { return p.Fatal }); i >= 0 {
		return []Finding{Failure(Stop, "plan", errors.New(problems[i].String()))}
	}
	switch {
	case len(problems) > 0:
		return []Finding{
			{Warning, "plan", text + ", with " + view.Count(len(problems), "problem"), "'ralph validate' lists them"},
		}
	case open == 0:
		return []Finding{
			{
				Warning, "plan", text + ", so a run has nothing to do",
				`add tasks, or draft the next plan with 'ralph plan "a goal"'`,
			},
		}
	default:
		return []Finding{fine("plan", text)}
	}
}

// Browser looks for one. The plan may be nil, and excused is --no-browser.
func Browser(c *config.Config, p *plan.Plan, excused bool) []Finding {
	path, err := browser.Find(c.Browser.Path)
	if err == nil {
		return []Finding{fine("browser", path)}
	}
	if p != nil && !excused {
		i := slices.IndexFunc(p.Tasks, func(t plan.Task) bool { return t.Status == plan.Open && t.WantsBrowser() })
		if i >= 0 {
			return []Finding{
				Failure(
					Stop, "browser",
					fmt.Errorf("%s has to be verified in one, but %w, or run with --no-browser", p.Tasks[i].ID, err),
				),
			}
		}
	}
	if c.Browser != (config.Browser{}) {
		return []Finding{Failure(Warning, "browser", err)}
	}
	return []Finding{{Level: Aside, Topic: "browser", Text: "none found, and none needed"}}
}

// Sandbox looks at whether a sandbox that is asked for can be enforced.
func Sandbox(c *config.Config) []Finding {
	if _, _, err := project.Sandbox(c); err != nil {
		return []Finding{Failure(Stop, "sandbox", err)}
	}
	return nil
}
