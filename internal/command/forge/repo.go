package forge

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// Repo is a repository on GitHub.
type Repo struct {
	// URL is its page.
	URL               string
	Host, Owner, Name string

	client Client
}

var repoURL = lazy.Compile(`^https?://([\w.:-]+)/([\w.-]+)/([\w.-]+)$`)

// At returns the repository whose page is at url, without asking GitHub.
func (c Client) At(url string) (Repo, error) {
	m := repoURL().FindStringSubmatch(url)
	if m == nil {
		return Repo{}, fmt.Errorf("%q is not the address of a repository, such as https://github.com/OWNER/NAME", url)
	}
	return Repo{URL: url, Host: m[1], Owner: m[2], Name: m[3], client: c}, nil
}

// Repository returns the repository that holds the issues and pull requests.
func (c Client) Repository(ctx context.Context) (Repo, error) {
	url, err := c.view(ctx, "url", ".url")
	if err != nil {
		return Repo{}, err
	}
	return c.At(url)
}

// DefaultBranch returns the branch that pull requests go to. It changes
// nothing, and fails if gh is missing, logged out, or knows no such repository.
func (c Client) DefaultBranch(ctx context.Context) (string, error) {
	return c.view(ctx, "defaultBranchRef", ".defaultBranchRef.name")
}

func (c Client) view(ctx context.Context, field, query string) (string, error) {
	args := []string{"repo", "view", "--json", field, "--jq", query}
	if c.Repo != "" {
		args = append(args, "--", c.Repo) // this command does not read GH_REPO
	}
	return c.run(ctx, "", args...)
}

// FullName returns OWNER/NAME.
func (r Repo) FullName() string { return r.Owner + "/" + r.Name }

// Is reports whether both are the same repository.
func (r Repo) Is(other Repo) bool { return strings.EqualFold(r.URL, other.URL) }

// Sibling returns the repository OWNER/NAME on the same host.
func (r Repo) Sibling(fullName string) (Repo, error) {
	return r.client.At(strings.TrimSuffix(r.URL, r.FullName()) + fullName)
}

var remoteURL = lazy.Compile(`^(?:(?:https?|ssh|git)://[^/]+/|[^/:]{2,}:/?)([\w.-]+)/[\w.-]+/?$`)

// OwnerOf returns the account in the URL of a git remote, or "" if it names none.
func OwnerOf(url string) string {
	if m := remoteURL().FindStringSubmatch(url); m != nil {
		return m[1]
	}
	return ""
}

// api returns the arguments of a REST call to a path below the repository.
func (r Repo) api(path string, flags ...string) []string {
	return append([]string{"api", "repos/" + r.FullName() + "/" + path, "--hostname=" + r.Host}, flags...)
}

func get[T any](ctx context.Context, r Repo, path string) (value T, err error) {
	values, err := decode[T](ctx, r.client, "", r.api(path)...)
	if err != nil {
		return value, err
	}
	return values[0], nil
}

// pages returns every page of a reply.
func pages[T any](ctx context.Context, r Repo, path string) ([]T, error) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return decode[T](ctx, r.client, "", r.api(path+separator+"per_page=100", "--paginate")...)
}

// list returns every entry of a list.
func list[T any](ctx context.Context, r Repo, path string) ([]T, error) {
	all, err := pages[[]T](ctx, r, path)
	return slices.Concat(all...), err
}

// sendBody sets the text of a comment or a pull request. It goes by way of
// stdin, where nothing in it has a meaning to gh.
func (r Repo) sendBody(ctx context.Context, method, path, body string) error {
	input, err := json.Marshal(struct {
		Body string `json:"body"`
	}{body})
	if err != nil {
		return fmt.Errorf("encode text for GitHub: %w", err)
	}
	_, err = r.client.run(ctx, string(input), r.api(path, "--method="+method, "--input=-")...)
	return err
}

// query returns the data of each page of a GraphQL query.
func query[T any](ctx context.Context, r Repo, text string, flags ...string) ([]T, error) {
	args := append([]string{"api", "graphql", "--hostname=" + r.Host, "--raw-field=query=" + text}, flags...)
	replies, err := decode[struct{ Data T }](ctx, r.client, "", args...)
	data := make([]T, len(replies))
	for i, reply := range replies {
		data[i] = reply.Data
	}
	return data, err
}
