package mockgithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	pullNumber = 900
	pullURL    = repoURL + "/pull/900"
)

type pull struct{ Head, Base, Title string }

// Comment is something said on the pull request, by "writer" unless it says
// otherwise. Its ID is its line's number.
type Comment struct {
	By, Body string
	// Review is the state of a review of which this is the summary.
	Review string `json:",omitempty"`
	// Path opens a thread on the code, and Thread continues the one of that ID.
	Path     string `json:",omitempty"`
	Thread   int    `json:",omitempty"`
	Resolved bool   `json:",omitempty"`
}

// The kinds of comment, as their addresses name them.
const (
	inConversation = "issuecomment-"
	inReview       = "pullrequestreview-"
	inThread       = "discussion_r"
)

func (c Comment) kind() string {
	switch {
	case c.Review != "":
		return inReview
	case c.Path != "" || c.Thread != 0:
		return inThread
	default:
		return inConversation
	}
}

func (c Comment) url(id int) string { return fmt.Sprintf("%s#%s%d", pullURL, c.kind(), id) }

func (s *Server) routePulls() {
	const one, asIssue = repoPath + "/pulls/900", repoPath + "/issues/900"
	s.route("GET "+repoPath+"/pulls", func(r *http.Request) any {
		for _, p := range load[pull](s, "pull") {
			if head := r.URL.Query().Get("head"); head == p.Head || head == Owner+":"+p.Head {
				return []object{s.standing()}
			}
		}
		return []object{}
	})
	s.route("GET "+one, func(*http.Request) any { return s.standing() })
	s.route("PATCH "+one, func(r *http.Request) any {
		s.write("pull.md", bodyOf(r))
		return s.standing()
	})
	s.route("GET "+asIssue+"/comments", s.comments(inConversation))
	s.route("GET "+one+"/reviews", s.comments(inReview))
	s.route("GET "+one+"/comments", s.comments(inThread))
	s.route("POST "+asIssue+"/comments", s.post)
	s.route("POST "+one+"/comments/{n}/replies", s.post)
}

func (s *Server) standing() object {
	base, closed := load[pull](s, "pull")[0].Base, s.read("closed")
	o := object{
		"number": pullNumber, "state": "open", "merged": strings.Contains(closed, "merged"), "body": s.read("pull.md"),
		"base": object{"ref": base, "sha": s.resolve(base)},
	}
	if closed != "" {
		o["state"] = "closed"
	}
	return o
}

func bodyOf(r *http.Request) string {
	var input struct{ Body string }
	must(json.NewDecoder(r.Body).Decode(&input))
	return input.Body
}

func (s *Server) comments(kind string) func(*http.Request) any {
	return func(*http.Request) any {
		all, found := load[Comment](s, "comments"), []object{}
		for i, c := range all {
			o := authored(object{"id": i + 1, "html_url": c.url(i + 1), "body": c.Body}, c.By)
			switch {
			case c.kind() != kind:
				continue
			case kind == inReview:
				o["state"] = c.Review
			case c.Thread != 0:
				o["in_reply_to_id"], o["path"], o["line"] = c.Thread, all[c.Thread-1].Path, nil
			case kind == inThread:
				o["path"], o["line"] = c.Path, 1
			}
			found = append(found, o)
		}
		return found
	}
}

func (s *Server) post(r *http.Request) any {
	s.write("comments", s.read("comments")+line(Comment{By: Viewer, Body: bodyOf(r), Thread: number(r)}))
	return object{}
}

// graphQL answers Ralph's own queries, and those of 'gh repo view' and 'gh pr create'.
func (s *Server) graphQL(r *http.Request) any {
	var q struct {
		Query     string
		Variables struct {
			Owner string
			Input struct{ HeadRefName, BaseRefName, Title, Body string }
		}
	}
	must(json.NewDecoder(r.Body).Decode(&q))
	asks := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(q.Query, w) })
	}
	data := func(name string, value object) object { return object{"data": object{name: value}} }
	switch input := q.Variables.Input; {
	case asks("createPullRequest"):
		s.write("pull", line(pull{input.HeadRefName, input.BaseRefName, input.Title}))
		s.write("pull.md", input.Body)
		s.write("closed", "")
		return data("createPullRequest", object{"pullRequest": object{"id": "P", "url": pullURL}})
	case asks("reviewThreads"):
		return data("repository", object{"pullRequest": object{"reviewThreads": s.threads()}})
	case asks("pullRequests("):
		return data("repository", object{"pullRequests": object{"nodes": s.openPulls()}})
	case asks("viewer{", "viewer {"):
		return data("viewer", object{"login": Viewer})
	case asks("repository("):
		owner := cmp.Or(q.Variables.Owner, Owner)
		return data("repository", object{
			"id": "R", "name": Name, "owner": object{"login": owner}, "url": "http://" + Host + "/" + owner + "/" + Name,
			"defaultBranchRef": object{"name": "main"}, "viewerPermission": "WRITE",
		})
	default:
		return refusal{http.StatusBadRequest, "the mock does not know this query: " + q.Query}
	}
}

func (s *Server) threads() object {
	nodes := []object{}
	for i, c := range load[Comment](s, "comments") {
		if c.Path != "" {
			nodes = append(nodes, object{"isResolved": c.Resolved, "comments": object{"nodes": []object{{"url": c.url(i + 1)}}}})
		}
	}
	return object{"nodes": nodes, "pageInfo": object{"hasNextPage": false, "endCursor": nil}}
}

func (s *Server) openPulls() []object {
	nodes := []object{}
	for _, p := range load[pull](s, "pull") {
		owner, branch, forked := strings.Cut(p.Head, ":")
		if !forked {
			owner, branch = Owner, p.Head
		}
		if s.read("closed") == "" {
			nodes = append(nodes, object{
				"url": pullURL, "number": pullNumber, "state": "OPEN", "baseRefName": p.Base, "headRefName": branch,
				"isCrossRepository": forked, "headRepositoryOwner": object{"login": owner},
			})
		}
	}
	return nodes
}
