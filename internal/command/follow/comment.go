package follow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/command/forge"
	"ralph/internal/file/excerpt"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/plan"
	"ralph/internal/view"
)

// How much of a thread goes into a task's criteria, and into its prompt, in bytes.
const (
	maxQuote  = 3000
	maxThread = 32 << 10
)

var (
	// replyMark ends a reply of Ralph's, and holds the key of what it answers.
	replyMark = lazy.Compile(`(?m)^<!-- ralph:answers (\S+) -->\r?$`)
	// pleasantry matches a comment that asks for nothing, or is meant for a bot.
	pleasantry = lazy.Compile(`(?i)^(?:(?:lgtm|looks? (?:good|great)(?: to me)?(?: now)?|thanks?(?: you)?|` +
		`thx|nice|great|perfect|ok(?:ay)?|done|approved?|ship it|\+1|:[\w+-]+:)|` +
		`[\s.,!\pS\x{FE0F}])*$|^/[a-z-]+(?: \S+)?$`)
)

// keyOf returns the end of a comment's address, such as discussion_r12.
func keyOf(c forge.Comment) string { return c.URL[strings.LastIndexByte(c.URL, '#')+1:] }

func reply(r request, l journal.Landing) string {
	text := "Addressed in " + l.Commit + "."
	if slices.ContainsFunc(l.Remarks, func(r journal.Remark) bool { return r.Kind == journal.RemarkNoChange }) {
		text = "No code was changed: a review found that this already holds at " + l.Commit + "."
	}
	if r.comment.Thread == 0 {
		text = "About " + r.comment.URL + "\n\n" + text
	}
	return text + "\n\n<!-- ralph:answers " + r.key + " -->"
}

// comments returns what trusted people have asked for and got no answer to.
func (f *Follower) comments(ctx context.Context, tasks []*journal.Task) ([]request, error) {
	all, err := f.Pull.Comments(ctx)
	if err != nil {
		return nil, err
	}
	var trusted []forge.Comment
	answered := map[string]bool{}
	for _, c := range all {
		// Anyone can write the mark, so it counts only under the user's name.
		if mark := replyMark().FindStringSubmatch(c.Body); mark != nil {
			answered[mark[1]] = answered[mark[1]] || strings.EqualFold(c.User.Login, f.Trust.Viewer)
			continue
		}
		objection, err := f.Trust.Objection(ctx, c.Author)
		switch {
		case err != nil:
			return nil, err
		case objection != "":
			f.say("Left out %s: %s.", c.URL, objection)
		case !c.Settled:
			trusted = append(trusted, c)
		}
	}
	var requests []request
	for _, thread := range threads(trusted) {
		requests = append(requests, requestsIn(thread, answered, tasks)...)
	}
	return requests, nil
}

// threads groups comments. One that is in no thread on the code stands alone.
func threads(comments []forge.Comment) [][]forge.Comment {
	var all [][]forge.Comment
	at := map[int64]int{}
	for _, c := range comments {
		if i, ok := at[c.Thread]; ok && c.Thread != 0 {
			all[i] = append(all[i], c)
			continue
		}
		at[c.Thread], all = len(all), append(all, []forge.Comment{c})
	}
	return all
}

// requestsIn returns a thread's unanswered requests. A task or an answer stands
// for its comment and all before it, so what was said since is one new request.
func requestsIn(thread []forge.Comment, answered map[string]bool, tasks []*journal.Task) []request {
	var requests []request
	from := 0
	for i, c := range thread {
		task := taskOf(keyOf(c), tasks)
		if task == nil && !answered[keyOf(c)] {
			continue
		}
		if !answered[keyOf(c)] {
			r := requestOf(thread[:i+1], from)
			r.task = task
			requests = append(requests, r)
		}
		from = i + 1
	}
	for end := len(thread); end > from; end-- {
		if asks(thread[end-1]) {
			return append(requests, requestOf(thread[:end], from))
		}
	}
	return requests
}

func asks(c forge.Comment) bool { return !pleasantry().MatchString(view.Line(c.Body)) }

// requestOf returns the request of a thread's comments from an index on.
func requestOf(thread []forge.Comment, from int) request {
	last := thread[len(thread)-1]
	place, about := "", "the pull request"
	if first := thread[0]; first.Path != "" {
		place, about = " on "+first.Path, first.Path
		if first.Line > 0 {
			about += fmt.Sprintf(", line %d", first.Line)
		}
	}
	r := request{key: keyOf(last), comment: &last}
	r.wanted.Title = titled(r.key, "Address the comment by "+last.User.Login+place)
	var said strings.Builder
	for i, c := range thread {
		fmt.Fprintf(&said, "%s wrote:\n%s\n\n", c.User.Login, strings.TrimSpace(c.Body))
		if i >= from && asks(c) && len(r.wanted.Criteria) < plan.MaxCriteria {
			quote := excerpt.Start(view.Line(c.Body), maxQuote)
			r.wanted.Criteria = append(r.wanted.Criteria, "This comment about "+about+" is dealt with: "+quote)
		}
	}
	r.details = "This is what was said in review about " + about + ":\n\n" +
		flow.Fence(excerpt.Of(said.String(), maxThread))
	return r
}
