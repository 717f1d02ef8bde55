// Package github reads GitHub issues for a plan, and names those that the
// plan's pull request closes.
package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/command/forge"
	"ralph/internal/command/tracker"
	"ralph/internal/lazy"
	"ralph/internal/plan"
)

// idPrefix makes a task's id one that GitHub links to its issue.
const idPrefix = "GH-"

func taskID(number int) string { return idPrefix + strconv.Itoa(number) }

// Number returns the number of the issue that is written 12, #12 or GH-12.
func Number(text string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(text), idPrefix), "#"))
	return n, err == nil && n > 0
}

// Closing returns how a pull request in one repository refers to the issues of
// tasks that were imported from another, or from the same.
func Closing(tasks []plan.Task, from, pullsIn forge.Repo) []string {
	prefix := "#"
	if !from.Is(pullsIn) {
		prefix = from.FullName() + "#"
	}
	var issues []string
	for _, t := range tasks {
		if n, ok := Number(t.ID); ok {
			issues = append(issues, prefix+strconv.Itoa(n))
		}
	}
	return issues
}

// Selection says which issues to read: the open ones that have all the labels
// and are in the milestone, if either is given, and those with the numbers.
type Selection struct {
	Labels    []string
	Milestone string
	Numbers   []int
	// Trusted lists logins whose issues are taken without write access.
	Trusted []string
}

func (s Selection) filters() bool { return len(s.Labels) > 0 || s.Milestone != "" }

// Empty reports whether s selects nothing.
func (s Selection) Empty() bool { return !s.filters() && len(s.Numbers) == 0 }

func (s Selection) words() []string {
	words := slices.Clone(s.Labels)
	if s.Milestone != "" {
		words = append(words, s.Milestone)
	}
	for _, n := range s.Numbers {
		words = append(words, strconv.Itoa(n))
	}
	return words
}

// Read returns the selected issues, and those of tasks that a plan has already.
func Read(ctx context.Context, repo forge.Repo, s Selection, planned []plan.Task) (tracker.Batch, error) {
	trust, err := repo.Trust(ctx, s.Trusted)
	if err != nil {
		return tracker.Batch{}, err
	}
	r := reader{repo: repo, trust: trust, seen: map[link]*forge.Issue{}, batch: tracker.Batch{
		Tracker: repo.URL,
		Name:    fmt.Sprintf("%s issues: %.80s", repo.Name, strings.Join(s.words(), ", ")),
		Branch:  tracker.BranchFor(append([]string{"issues"}, s.words()...)...),
	}}
	listed, err := r.list(ctx, s)
	if err != nil {
		return tracker.Batch{}, err
	}
	known := map[int]bool{}
	for _, t := range planned {
		if n, ok := Number(t.ID); ok {
			known[n] = true
			if t.Status != plan.Done {
				listed = append(listed, n)
			}
		}
	}
	for _, n := range slices.Compact(slices.Sorted(slices.Values(listed))) {
		if err := r.take(ctx, n, known[n]); err != nil {
			return tracker.Batch{}, err
		}
	}
	return r.batch, nil
}

type reader struct {
	repo  forge.Repo
	trust *forge.Trust
	// seen holds each issue that was asked for; nil if there is none such.
	seen  map[link]*forge.Issue
	batch tracker.Batch
}

// list returns the numbers of the selected issues.
func (r *reader) list(ctx context.Context, s Selection) ([]int, error) {
	numbers := slices.Clone(s.Numbers)
	if !s.filters() {
		return numbers, nil
	}
	issues, err := r.repo.Issues(ctx, s.Labels, s.Milestone)
	for _, issue := range issues {
		r.seen[link{number: issue.Number}], numbers = &issue, append(numbers, issue.Number)
	}
	return numbers, err
}

// find returns the issue that a link leads to, or nil.
func (r *reader) find(ctx context.Context, l link) (*forge.Issue, error) {
	if issue, ok := r.seen[l]; ok {
		return issue, nil
	}
	repo, err := r.repo.Sibling(cmp.Or(l.repo, r.repo.FullName()))
	if err != nil {
		return nil, err
	}
	issue, err := repo.Issue(ctx, l.number)
	switch {
	case forge.CauseOf(err) == forge.Missing:
		r.seen[l] = nil
	case err != nil:
		return nil, err
	default:
		r.seen[l] = &issue
	}
	return r.seen[l], nil
}

// take adds an issue to the batch, or says why not.
func (r *reader) take(ctx context.Context, number int, planned bool) error {
	id := taskID(number)
	issue, err := r.find(ctx, link{number: number})
	if err != nil {
		return err
	}
	objection, err := r.objection(ctx, issue, planned)
	if err != nil {
		return err
	}
	if objection != "" {
		r.batch.LeaveOut(id, objection)
		return nil
	}
	blockers, err := r.blockers(ctx, *issue)
	if err != nil {
		return err
	}
	return r.batch.Add(tracker.Issue{
		ID: id, Title: issue.Title, Description: issue.Body, Criteria: tracker.Criteria(issue.Body),
		Priority: priority(*issue), Closed: !issue.Open(), Blockers: blockers,
	})
}

func (r *reader) objection(ctx context.Context, issue *forge.Issue, planned bool) (string, error) {
	switch {
	case issue == nil:
		return r.repo.FullName() + " has no such issue", nil
	case issue.PullRequest != nil:
		return "it is a pull request", nil
	case !strings.HasPrefix(strings.ToLower(issue.URL), strings.ToLower(r.repo.URL)+"/"):
		return "it has moved to " + issue.URL, nil
	case !issue.Open() && !planned:
		return "it is closed", nil
	default:
		return r.trust.Objection(ctx, issue.Author)
	}
}

func (r *reader) blockers(ctx context.Context, issue forge.Issue) ([]tracker.Blocker, error) {
	links := prerequisites(issue.Body, r.repo)
	set, err := r.repo.Prerequisites(ctx, issue)
	if err != nil {
		return nil, err
	}
	for _, other := range set {
		for _, l := range linksIn(other.URL, r.repo) {
			r.seen[l], links = &other, append(links, l)
		}
	}
	var blockers []tracker.Blocker
	for _, l := range links {
		other, err := r.find(ctx, l)
		if err != nil {
			return nil, err
		}
		if other != nil { // else the number is no issue's, and blocks nothing
			blockers = append(blockers, tracker.Blocker{ID: l.id(), Open: other.Open()})
		}
	}
	return blockers, nil
}

var priorityLabel = lazy.Compile(`(?i)^(?:prio(?:rity)?\W*(p?\d{1,3}|[a-z]+)|(p\d)\b.*|([a-z]+)\Wpriority)$`)

// priority reads a label such as "P1" or "priority: high". Without one, an
// issue is of medium priority.
func priority(issue forge.Issue) float64 {
	for _, label := range issue.Labels {
		if m := priorityLabel().FindStringSubmatch(label.Name); m != nil {
			if n, ok := plan.ParsePriority(m[1] + m[2] + m[3]); ok {
				return n
			}
		}
	}
	medium, _ := plan.ParsePriority("medium")
	return medium
}
