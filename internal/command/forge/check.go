package forge

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"

	"ralph/internal/file/excerpt"
)

// Outcome is how a check stands.
type Outcome int

// The outcomes of a check.
const (
	Pending Outcome = iota
	Green
	Red
	// Inconclusive says nothing of the code: it was cancelled, or waits for approval.
	Inconclusive
)

// Check is one job or status of CI on a commit.
type Check struct {
	Name    string
	Outcome Outcome
	// Summary is what the check says of itself, which may be nothing.
	Summary string
	// Job is its number in GitHub Actions, or 0 if it ran elsewhere.
	Job int64
}

func outcomeOf(word string) Outcome {
	switch word {
	case "", "pending":
		return Pending
	case "success", "neutral", "skipped":
		return Green
	case "failure", "error", "timed_out":
		return Red
	default:
		return Inconclusive
	}
}

// Checks returns the latest of each check on a commit or a branch of the
// repository that the pull request goes to.
func (p Pull) Checks(ctx context.Context, rev string) ([]Check, error) {
	commit := "commits/" + url.PathEscape(rev)
	runs, err := p.Repo.checkRuns(ctx, commit)
	if err != nil {
		return nil, err
	}
	statuses, err := p.Repo.statuses(ctx, commit)
	return append(runs, statuses...), err
}

func (r Repo) checkRuns(ctx context.Context, commit string) ([]Check, error) {
	type page struct {
		Runs []struct {
			ID               int64
			Name, Conclusion string
			App              struct{ Slug string }
			Output           struct{ Title, Summary, Text string }
		} `json:"check_runs"`
	}
	all, err := pages[page](ctx, r, commit+"/check-runs")
	var checks []Check
	for _, page := range all {
		for _, run := range page.Runs {
			summary := strings.TrimSpace(run.Output.Title + "\n" + run.Output.Summary + "\n" + run.Output.Text)
			check := Check{Name: run.Name, Outcome: outcomeOf(run.Conclusion), Summary: summary}
			if run.App.Slug == "github-actions" {
				check.Job = run.ID
			}
			checks = append(checks, check)
		}
	}
	return checks, err
}

func (r Repo) statuses(ctx context.Context, commit string) ([]Check, error) {
	type page struct {
		Statuses []struct{ Context, State, Description string }
	}
	all, err := pages[page](ctx, r, commit+"/status")
	var checks []Check
	for _, page := range all {
		for _, s := range page.Statuses {
			checks = append(checks, Check{Name: s.Context, Outcome: outcomeOf(s.State), Summary: s.Description})
		}
	}
	return checks, err
}

// maxLog is how much is kept of the end of a job's log.
const maxLog = 1 << 20

// Log returns the end of a check's log, or its summary if GitHub has no log.
func (p Pull) Log(ctx context.Context, c Check) (string, error) {
	if c.Job == 0 {
		return c.Summary, nil
	}
	log := excerpt.Tail{Limit: maxLog}
	err := p.Repo.download(ctx, fmt.Sprintf("actions/jobs/%d/logs", c.Job), &log)
	if cause := CauseOf(err); cause == Missing || cause == Forbidden {
		return c.Summary, nil
	}
	return log.String(), err
}

// download fetches text that may hold colours. Newer versions of gh refuse
// those without a flag, which older ones do not know.
func (r Repo) download(ctx context.Context, path string, to io.Writer) error {
	const flag = "--allow-escape-sequences"
	err := r.client.stream(ctx, "", to, r.api(path, flag)...)
	if err != nil && strings.Contains(err.Error(), "unknown flag: "+flag) {
		return r.client.stream(ctx, "", to, r.api(path)...)
	}
	return err
}
