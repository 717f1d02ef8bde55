package mockgithub

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Issue is an issue. It is by "writer" unless it says otherwise.
type Issue struct {
	Number           int
	Title, Body, By  string
	Closed, Pull     bool
	Labels           []string
	Milestone        int
	BlockedBy, Parts []int
}

// access holds each login's permission and association. Any other is a stranger.
var access = map[string][2]string{
	Viewer:   {"write", "MEMBER"},
	"writer": {"write", "COLLABORATOR"},
	"reader": {"read", "MEMBER"},
}

func authored(o object, login string) object {
	login = cmp.Or(login, "writer")
	o["user"], o["author_association"] = object{"login": login}, cmp.Or(access[login][1], "NONE")
	return o
}

func (i Issue) object() object {
	labels := []object{}
	for _, name := range i.Labels {
		labels = append(labels, object{"name": name})
	}
	o := object{
		"number": i.Number, "title": i.Title, "body": i.Body, "state": "open", "labels": labels,
		"html_url":                   fmt.Sprintf("%s/issues/%d", repoURL, i.Number),
		"issue_dependencies_summary": object{"total_blocked_by": len(i.BlockedBy)},
		"sub_issues_summary":         object{"total": len(i.Parts)},
	}
	if i.Body == "" {
		o["body"] = nil
	}
	if i.Closed {
		o["state"] = "closed"
	}
	if i.Pull {
		o["pull_request"] = object{}
	}
	return authored(o, i.By)
}

func (s *Server) issues() map[int]Issue {
	byNumber := map[int]Issue{}
	for _, i := range load[Issue](s, "issues") {
		byNumber[i.Number] = i
	}
	return byNumber
}

func (s *Server) routeIssues() {
	s.route("GET "+repoPath+"/issues", s.listIssues)
	s.route("GET "+repoPath+"/issues/{n}", func(r *http.Request) any {
		if i, ok := s.issues()[number(r)]; ok {
			return i.object()
		}
		return notFound
	})
	s.route("GET "+repoPath+"/issues/{n}/dependencies/blocked_by", s.related(func(i Issue) []int { return i.BlockedBy }))
	s.route("GET "+repoPath+"/issues/{n}/sub_issues", s.related(func(i Issue) []int { return i.Parts }))
	s.route("GET "+repoPath+"/milestones", func(*http.Request) any { return []object{{"number": 7, "title": "Spring"}} })
	s.route("GET "+repoPath+"/collaborators/{login}/permission", func(r *http.Request) any {
		return object{"permission": cmp.Or(access[r.PathValue("login")][0], "read")}
	})
}

func number(r *http.Request) int {
	n, _ := strconv.Atoi(r.PathValue("n"))
	return n
}

func (s *Server) listIssues(r *http.Request) any {
	issues, query, found := s.issues(), r.URL.Query(), []object{}
	labels := strings.FieldsFunc(query.Get("labels"), func(r rune) bool { return r == ',' })
	for _, n := range slices.Sorted(maps.Keys(issues)) {
		i := issues[n]
		lacks := func(label string) bool { return !slices.Contains(i.Labels, label) }
		inMilestone := !query.Has("milestone") || query.Get("milestone") == strconv.Itoa(i.Milestone)
		if !i.Closed && inMilestone && !slices.ContainsFunc(labels, lacks) {
			found = append(found, i.object())
		}
	}
	return found
}

func (s *Server) related(of func(Issue) []int) func(*http.Request) any {
	return func(r *http.Request) any {
		issues, found := s.issues(), []object{}
		for _, n := range of(issues[number(r)]) {
			found = append(found, issues[n].object())
		}
		return found
	}
}
