package github

import (
	"strconv"
	"strings"

	"ralph/internal/command/forge"
	"ralph/internal/lazy"
	"ralph/internal/plan/markdown"
)

// maxLinks bounds the prerequisites that are read from one issue's text, each
// of which may cost a call.
const maxLinks = 200

// link leads to an issue. Its repo is OWNER/NAME, or "" for the one imported.
type link struct {
	repo   string
	number int
}

// id returns the id of the task, or its name if it can have none.
func (l link) id() string {
	if l.repo == "" {
		return taskID(l.number)
	}
	return l.repo + "#" + strconv.Itoa(l.number)
}

const reference = `(?:https?://([\w.:-]+)/([\w.-]+/[\w.-]+)/(?:issues|pull)/|([\w.-]+/[\w.-]+)#|#|\bGH-)(\d{1,9})\b`

var (
	anyLink = lazy.Compile(`(?i)` + reference)
	// leadingLinks matches "#1, #2 (the schema) and [#3](URL)" at the start of a text.
	leadingLinks = lazy.Compile(`(?i)^(?:[\s*_:,&+\[\]<>]|and\b|issues?\b|PRs?\b|\([^()]*\)|` + reference + `)*`)
	aside        = lazy.Compile(`\s\([^()]*\)`)
	waitWords    = lazy.Compile(`(?i)(\bnot\s+|n['’]t\s+|\bno longer\s+)?(?:\b|_)` +
		`(?:depend(?:s|ent|ing)?\s+(?:up)?on|blocked[\s-](?:by|on)|blockers?|` +
		`dependenc(?:y|ies)|prerequisites?|requires|wait(?:s|ing)\s+(?:for|on))`)
	codeSpan = lazy.Compile("`[^`]*`")
)

// linksIn returns the links in text that stay on the repository's host.
func linksIn(text string, repo forge.Repo) []link {
	var links []link
	for _, m := range anyLink().FindAllStringSubmatch(text, -1) {
		l := link{repo: m[2] + m[3]}
		l.number, _ = strconv.Atoi(m[4]) // nine digits at most
		if strings.EqualFold(l.repo, repo.FullName()) {
			l.repo = ""
		}
		if m[1] == "" || strings.EqualFold(m[1], repo.Host) {
			links = append(links, l)
		}
	}
	return links
}

// prerequisites returns the links that an issue's text waits for: those right
// after words such as "Depends on", those that open the lines below such words,
// and those that open a box. A mere mention is none.
func prerequisites(text string, repo forge.Repo) []link {
	var links []link
	take := func(rest string) bool {
		found := linksIn(aside().ReplaceAllString(leadingLinks().FindString(rest), ""), repo)
		links = append(links, found...)
		return len(found) > 0
	}
	listing := false
	for l := range markdown.Lines(text) {
		if l.Kind == markdown.Code || l.Kind == markdown.Fence {
			continue
		}
		line := codeSpan().ReplaceAllString(l.Text, "code")
		if l.HasBox() || listing {
			found := take(line)
			listing = listing && (found || l.Kind == markdown.Item)
		}
		for _, at := range waitWords().FindAllStringSubmatchIndex(line, maxLinks) {
			if negated := at[2] >= 0; !negated {
				take(line[at[1]:])
				listing = strings.Trim(line[at[1]:], " *_:") == ""
			}
		}
		if len(links) >= maxLinks {
			return links[:maxLinks]
		}
	}
	return links
}
