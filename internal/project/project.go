// Package project is what a run works on: the repository, the plan, the flow, the
// settings and the checks, resolved once. No part of the engine changes it.
package project

import (
	"context"
	"fmt"
	"os"
	"slices"

	"ralph/internal/check"
	"ralph/internal/config"
	"ralph/internal/flow"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/secret"
)

// Project is the choices with all that follows from them. Its Plan is the one that
// the run began with.
type Project struct {
	Choices
	Paths  flow.Paths
	Checks []check.Check
	Mask   *secret.Masker

	// uncommitted lists the folders with a detected project that only the checkout has.
	uncommitted []string
}

// Resolve returns the project that choices come to.
func Resolve(ctx context.Context, c Choices) (*Project, error) {
	mask, err := Secrets(ctx, c.Repo, c.Config)
	if err != nil {
		return nil, err
	}
	if c.Branch, err = chosenBranch(c); err != nil {
		return nil, err
	}
	p := (&Project{Choices: c, Mask: mask}).With(c.Plan)
	if c.Config.Checks != nil {
		return p, nil
	}
	for _, found := range p.Checks {
		if found.Dir == "" {
			continue
		}
		id, err := c.Repo.Resolve(ctx, "HEAD:"+found.Dir)
		if err != nil {
			return nil, fmt.Errorf("look for %s in the repository: %w", found.Dir, err)
		}
		if id == "" {
			p.uncommitted = append(p.uncommitted, found.Dir)
		}
	}
	p.Checks = slices.DeleteFunc(p.Checks, p.isUncommitted)
	return p, nil
}

func (p *Project) isUncommitted(c check.Check) bool { return slices.Contains(p.uncommitted, c.Dir) }

// With returns the project with another version of its plan, as the checkout is now.
func (p *Project) With(version *plan.Plan) *Project {
	with := *p
	with.Plan, with.Paths, with.Checks = version, p.Flow.Paths(version), Checks(p.Repo.Root, *p.Config, version)
	with.Checks = slices.DeleteFunc(slices.Clone(with.Checks), p.isUncommitted)
	return &with
}

// Environ returns every variable that a step may see.
func Environ(c *config.Config) []string {
	environ := os.Environ()
	for _, spec := range c.Agents {
		for name, value := range spec.Env {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// Secrets returns a masker for the secrets among those, and in the checkout's .env files.
func Secrets(ctx context.Context, repo *git.Repo, c *config.Config) (*secret.Masker, error) {
	mask, err := secret.Collect(ctx, repo, Environ(c))
	if err != nil {
		return nil, fmt.Errorf("look for secrets to keep out of commits: %w", err)
	}
	return mask, nil
}

// Checks returns the checks of a run: those configured, else the plan's own, else
// those that the project's files imply. The plan may be nil.
func Checks(root string, c config.Config, p *plan.Plan) []check.Check {
	if c.Checks != nil {
		return c.Checks
	}
	if p == nil || len(p.Checks) == 0 {
		return check.Detect(os.DirFS(root))
	}
	checks := make([]check.Check, len(p.Checks))
	for i, own := range p.Checks {
		checks[i] = check.Check{Name: own.Name, Run: own.Run}
	}
	return checks
}

// Protected returns the patterns of the files that no attempt may change.
func Protected(c *config.Config) []string { return append([]string{config.FileName}, c.Protect...) }

// Listing returns the event that records a version of the plan.
func (p *Project) Listing(version *plan.Plan) journal.PlanRead {
	return journal.Listing(version, p.Flow.Profile().Name)
}

// Log returns the part of a journal that is about the plan.
func (p *Project) Log(j *journal.Journal) journal.Log {
	var id string
	j.View(func(s *journal.State) { id = s.Instance(p.Listing(p.Plan)) })
	return j.Of(id)
}
