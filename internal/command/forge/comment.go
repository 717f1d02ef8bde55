package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Comment is something said on a pull request: in its conversation, as the
// summary of a review, or in a thread on the code.
type Comment struct {
	Author
	ID   int64
	URL  string `json:"html_url"`
	Body string
	// Thread is the ID of the first comment of its thread on the code, else 0.
	Thread int64 `json:"in_reply_to_id"`
	// Path and Line are where that thread is. The line is 0 if it has none now.
	Path string
	Line int
	// Settled is set in a resolved thread, and on a review that approves or was
	// dismissed.
	Settled bool `json:"-"`
}

// Comments returns all that has been said on the pull request. Those of one
// thread are oldest first.
func (p Pull) Comments(ctx context.Context) ([]Comment, error) {
	talk, err := list[Comment](ctx, p.Repo, "issues/"+strconv.Itoa(p.Number)+"/comments")
	if err != nil {
		return nil, err
	}
	reviews, err := p.reviews(ctx)
	if err != nil {
		return nil, err
	}
	threads, err := p.threads(ctx)
	return slices.Concat(talk, reviews, threads), err
}

func (p Pull) reviews(ctx context.Context) ([]Comment, error) {
	type review struct {
		Comment
		State string
	}
	all, err := list[review](ctx, p.Repo, p.path()+"/reviews")
	var comments []Comment
	for _, r := range all {
		if r.State != "PENDING" && strings.TrimSpace(r.Body) != "" {
			r.Settled = r.State == "APPROVED" || r.State == "DISMISSED"
			comments = append(comments, r.Comment)
		}
	}
	return comments, err
}

func (p Pull) threads(ctx context.Context) ([]Comment, error) {
	comments, err := list[Comment](ctx, p.Repo, p.path()+"/comments")
	if err != nil || len(comments) == 0 {
		return nil, err
	}
	resolved, err := p.resolved(ctx)
	if err != nil {
		return nil, err
	}
	settled := map[int64]bool{}
	for i := range comments {
		c := &comments[i]
		c.Thread = cmp.Or(c.Thread, c.ID)
		settled[c.Thread] = settled[c.Thread] || resolved[c.URL]
		c.Settled = settled[c.Thread]
	}
	return comments, nil
}

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $endCursor) {
      nodes { isResolved comments(first: 1) { nodes { url } } }
      pageInfo { hasNextPage endCursor }
    }
  } }
}`

// resolved returns the address of each comment that opens a resolved thread.
// Only the GraphQL interface knows.
func (p Pull) resolved(ctx context.Context) (map[string]bool, error) {
	type thread struct {
		IsResolved bool
		Comments   struct{ Nodes []struct{ URL string } }
	}
	type page struct {
		Repository struct {
			PullRequest struct{ ReviewThreads struct{ Nodes []thread } }
		}
	}
	all, err := query[page](ctx, p.Repo, threadsQuery, "--paginate",
		"--raw-field=owner="+p.Repo.Owner, "--raw-field=name="+p.Repo.Name, "--field=number="+strconv.Itoa(p.Number))
	resolved := map[string]bool{}
	for _, page := range all {
		for _, t := range page.Repository.PullRequest.ReviewThreads.Nodes {
			for _, first := range t.Comments.Nodes {
				resolved[first.URL] = t.IsResolved
			}
		}
	}
	return resolved, err
}

// Reply posts in a comment's thread, or in the conversation if it has none.
func (p Pull) Reply(ctx context.Context, to Comment, body string) error {
	path := fmt.Sprintf("issues/%d/comments", p.Number)
	if to.Thread != 0 {
		path = fmt.Sprintf("%s/comments/%d/replies", p.path(), to.Thread)
	}
	return p.Repo.sendBody(ctx, "POST", path, body)
}
