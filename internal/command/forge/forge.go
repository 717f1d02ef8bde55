// Package forge opens pull requests through GitHub's CLI, gh, which holds the
// login so that Ralph need not.
package forge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"ralph/internal/proc"
)

// Client runs gh in a repository.
type Client struct{ Root string }

// DefaultBranch returns the branch that pull requests go to. It changes
// nothing, and fails if gh is missing, logged out, or knows no such repository.
func (c Client) DefaultBranch(ctx context.Context) (string, error) {
	return c.run(ctx, "", "repo", "view", "--json", "defaultBranchRef", "--jq", ".defaultBranchRef.name")
}

// Request describes a pull request.
type Request struct {
	// Head is the branch to merge. Empty means the one that is checked out,
	// which gh then finds in a fork too.
	Head, Base  string
	Title, Body string
}

// Draft opens a draft pull request and returns its address. If the branch has
// an open one already, that one is returned and left as it is.
func (c Client) Draft(ctx context.Context, r Request) (url string, existed bool, err error) {
	args := []string{"pr", "create", "--draft", "--base=" + r.Base, "--title=" + r.Title, "--body-file=-"}
	if r.Head != "" {
		args = append(args, "--head="+r.Head)
	}
	url, err = c.run(ctx, fit(r.Body), args...)
	if err != nil {
		if _, url, existed = strings.Cut(err.Error(), "already exists:"); existed {
			return strings.TrimSpace(url), true, nil
		}
	}
	return url, false, err
}

// maxBody is the longest description that GitHub takes, in characters.
const maxBody = 65536

// fit cuts a description between lines to the size that GitHub takes.
func fit(body string) string {
	const note = "\nThe rest does not fit here; `ralph report` has all of it.\n"
	if utf8.RuneCountInString(body) <= maxBody {
		return body
	}
	head := string([]rune(body)[:maxBody-len(note)])
	return head[:strings.LastIndexByte(head, '\n')+1] + note
}

func (c Client) run(ctx context.Context, stdin string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	code, err := proc.RunDirect(ctx, proc.Cmd{
		Args: append([]string{"gh"}, args...), Dir: c.Root,
		Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr,
	})
	switch {
	case errors.Is(err, proc.ErrNotFound):
		return "", errors.New("gh is not installed; get it from https://cli.github.com, or push yourself and paste the output of 'ralph report --markdown'")
	case err != nil:
		return "", err
	case code != 0:
		return "", fmt.Errorf("gh %s %s: %s", args[0], args[1], strings.TrimSpace(stderr.String()))
	default:
		return strings.TrimSpace(stdout.String()), nil
	}
}
