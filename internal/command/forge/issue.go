package forge

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Issue is an issue, or a pull request seen as one.
type Issue struct {
	Author
	Number             int
	URL                string `json:"html_url"`
	Title, Body, State string
	Labels             []struct{ Name string }
	// PullRequest is nil for an issue.
	PullRequest  *struct{} `json:"pull_request"`
	Dependencies struct {
		BlockedBy int `json:"total_blocked_by"`
	} `json:"issue_dependencies_summary"`
	SubIssues struct{ Total int } `json:"sub_issues_summary"`
}

// Open reports whether the issue is open.
func (i Issue) Open() bool { return i.State == "open" }

// Issues returns the open issues that have every one of the labels and are in
// the milestone, which is a title, a number or "". They are oldest first.
func (r Repo) Issues(ctx context.Context, labels []string, milestone string) ([]Issue, error) {
	// This list is current, unlike the search that 'gh issue list' goes through.
	filter := url.Values{"state": {"open"}, "direction": {"asc"}}
	if len(labels) > 0 {
		filter.Set("labels", strings.Join(labels, ","))
	}
	if milestone != "" {
		number, err := r.milestone(ctx, milestone)
		if err != nil {
			return nil, err
		}
		filter.Set("milestone", strconv.Itoa(number))
	}
	issues, err := list[Issue](ctx, r, "issues?"+filter.Encode())
	return slices.DeleteFunc(issues, func(i Issue) bool { return i.PullRequest != nil }), err
}

func (r Repo) milestone(ctx context.Context, name string) (int, error) {
	type milestone struct {
		Number int
		Title  string
	}
	all, err := list[milestone](ctx, r, "milestones?state=all")
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(all, func(m milestone) bool { return strings.EqualFold(m.Title, name) })
	if i < 0 {
		i = slices.IndexFunc(all, func(m milestone) bool { return strconv.Itoa(m.Number) == name })
	}
	if i < 0 {
		return 0, fmt.Errorf("%s has no milestone %q; %s/milestones lists them", r.FullName(), name, r.URL)
	}
	return all[i].Number, nil
}

// Issue returns an issue by its number.
func (r Repo) Issue(ctx context.Context, number int) (Issue, error) {
	return get[Issue](ctx, r, "issues/"+strconv.Itoa(number))
}

// Prerequisites returns the issues that are set on GitHub to block an issue,
// and its sub-issues.
func (r Repo) Prerequisites(ctx context.Context, i Issue) (all []Issue, err error) {
	path := "issues/" + strconv.Itoa(i.Number)
	if i.Dependencies.BlockedBy > 0 {
		if all, err = list[Issue](ctx, r, path+"/dependencies/blocked_by"); err != nil {
			return nil, err
		}
	}
	if i.SubIssues.Total == 0 {
		return all, nil
	}
	parts, err := list[Issue](ctx, r, path+"/sub_issues")
	return append(all, parts...), err
}
