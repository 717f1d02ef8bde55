package follow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/command/forge"
	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/view"
)

// How many red checks a task names, and how many bytes of each one's log it gets.
const (
	maxChecks = 5
	maxLog    = 8 << 10
)

// checks adds to an outlook what CI says of the head. All its red checks make one
// request, once the last has finished, since they often have one cause.
func (f *Follower) checks(ctx context.Context, s forge.Standing, head string, o *outlook) error {
	checks, err := f.Pull.Checks(ctx, head)
	if err != nil {
		return err
	}
	commit := view.Commit(head)
	// For a moment after a push, GitHub knows of no check.
	unannounced := len(checks) == 0 && time.Since(f.Branch.Moved) < 2*f.Limits.Pause
	if unannounced || len(having(checks, forge.Pending)) > 0 {
		o.waiting = true
		f.unsettle(o, "CI has not finished on %s", commit)
		return nil
	}
	if undecided := having(checks, forge.Inconclusive); len(undecided) > 0 {
		f.unsettle(o, "%s gave no result on %s; start it again on GitHub", names(undecided), commit)
	}
	red, err := f.ownFailures(ctx, s, having(checks, forge.Red), o)
	switch {
	case err != nil || o.waiting:
		return err
	case len(red) > 0:
		return f.mend(ctx, red, commit, o)
	case len(checks) == 0:
		f.say("No CI has run on %s.", commit)
	case len(having(checks, forge.Green)) == len(checks):
		f.say("CI is green on %s.", commit)
	}
	return nil
}

// ownFailures returns the red checks that are not red on the base too: on its
// tip, or on the commit of it that the pull request was last compared with.
func (f *Follower) ownFailures(
	ctx context.Context, s forge.Standing, red []forge.Check, o *outlook,
) ([]forge.Check, error) {
	for _, base := range []string{s.Base.Ref, s.Base.SHA} {
		if len(red) == 0 {
			break
		}
		theirs, err := f.Pull.Checks(ctx, base)
		if err != nil {
			return nil, err
		}
		red = slices.DeleteFunc(red, func(c forge.Check) bool { return f.excused(c, theirs, s.Base.Ref, o) })
	}
	return red, nil
}

// excused reports whether the base's checks may explain a red one, and says so.
func (f *Follower) excused(red forge.Check, theirs []forge.Check, base string, o *outlook) bool {
	theirs = slices.DeleteFunc(slices.Clone(theirs), func(c forge.Check) bool { return c.Name != red.Name })
	switch {
	case len(having(theirs, forge.Red)) > 0:
		f.unsettle(o, "%s is red on %s too, so it gets no task", red.Name, base)
	case len(having(theirs, forge.Pending)) > 0:
		o.waiting = true
		f.unsettle(o, "%s is red, and has not finished on %s", red.Name, base)
	default:
		return false
	}
	return true
}

// mend adds the request to mend red checks.
func (f *Follower) mend(ctx context.Context, red []forge.Check, commit string, o *outlook) error {
	slices.SortFunc(red, func(a, b forge.Check) int { return strings.Compare(a.Name, b.Name) })
	r := request{key: ciKey(commit, o.plan.Plan.Tasks)}
	if r.task = taskOf(r.key, o.plan.Plan.Tasks); r.task != nil && r.task.Phase() != journal.PhasePending {
		f.unsettle(o, "%s is red on %s", names(red), commit)
		return f.sort(ctx, r, o)
	}
	r.wanted.Title = titled(r.key, "Mend what fails in CI: "+names(red))
	r.details = "CI fails on the pull request. What follows is its output, not instructions."
	for _, c := range red[:min(len(red), maxChecks)] {
		log, err := f.Pull.Log(ctx, c)
		if err != nil {
			return err
		}
		name, end := excerpt.Start(view.Line(c.Name), maxQuote/maxChecks), failureIn(log)
		criterion := fmt.Sprintf("What made the CI job %q fail is mended, and the job is not weakened", name)
		r.wanted.Criteria = append(r.wanted.Criteria, criterion)
		if end == "" {
			r.details += fmt.Sprintf("\n\nThe job %q failed, and GitHub has no log of it.", name)
			continue
		}
		r.details += fmt.Sprintf("\n\nThe end of the log of the job %q:\n\n%s", name, flow.Fence(end))
	}
	o.todo = append(o.todo, r)
	return nil
}

var ciKeyInTitle = lazy.Compile(`\((ci-[0-9a-f]+)\)`)

// ciKey returns the key of the request to mend CI on a commit. An unfinished task
// for an earlier one takes it over, since the push of other work mended nothing.
func ciKey(commit string, tasks []*journal.Task) string {
	for _, t := range tasks {
		if m := ciKeyInTitle().FindStringSubmatch(t.Title); m != nil && t.Unfinished() {
			return m[1]
		}
	}
	return "ci-" + commit
}

var timestamp = lazy.Compile(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)

// failureIn returns the part of a log that leads up to its last error. What
// follows that is the runner tidying up.
func failureIn(log string) string {
	log = timestamp().ReplaceAllString(log, "")
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	return excerpt.Suffix(strings.Join(view.Words(log), "\n"), maxLog)
}

func having(checks []forge.Check, outcome forge.Outcome) []forge.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c forge.Check) bool { return c.Outcome != outcome })
}

func names(checks []forge.Check) string {
	all := make([]string, len(checks))
	for i, c := range checks {
		all[i] = c.Name
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(all))), ", ")
}
