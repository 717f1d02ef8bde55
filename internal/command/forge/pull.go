package forge

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Request describes a pull request.
type Request struct {
	// Head is the branch to merge, as OWNER:BRANCH if it is in a fork. Empty means
	// the one that is checked out.
	Head, Base  string
	Title, Body string
	// Closes lists the issues that a merge is to close, as #N or OWNER/NAME#N.
	// Nothing in the title or the body closes any.
	Closes []string
}

// Draft opens a draft pull request and returns its address. If the branch has
// an open one already, that one is returned and left as it is.
func (c Client) Draft(ctx context.Context, r Request) (url string, existed bool, err error) {
	args := []string{"pr", "create", "--draft", "--base=" + r.Base, "--title=" + Defuse(r.Title), "--body-file=-"}
	if r.Head != "" {
		args = append(args, "--head="+r.Head)
	}
	url, err = c.run(ctx, fit(withClosing(Defuse(r.Body), r.Closes)), args...)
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

// Pull is a pull request.
type Pull struct {
	Repo   Repo
	Number int
}

// PullAt returns the pull request whose page is at url, without asking GitHub.
func (c Client) PullAt(url string) (Pull, error) {
	repo, err := c.At(strings.TrimSuffix(url, "/pull/"+path.Base(url)))
	if err != nil {
		return Pull{}, err
	}
	number, err := strconv.Atoi(path.Base(url))
	if err != nil {
		return Pull{}, fmt.Errorf("read the number of pull request %s: %w", url, err)
	}
	return Pull{repo, number}, nil
}

// URL returns the address of the pull request's page.
func (p Pull) URL() string { return p.Repo.URL + "/pull/" + strconv.Itoa(p.Number) }

func (p Pull) path() string { return "pulls/" + strconv.Itoa(p.Number) }

// Standing is a pull request as it is at one time.
type Standing struct {
	Number      int
	State, Body string
	Merged      bool
	Base        struct{ Ref, SHA string }
}

// Open reports whether the pull request is neither merged nor closed.
func (s Standing) Open() bool { return s.State == "open" }

// Standing asks how the pull request stands.
func (p Pull) Standing(ctx context.Context) (Standing, error) {
	return get[Standing](ctx, p.Repo, p.path())
}

// FindPull returns the open pull request from an account's branch, else its
// newest. It reports false if there has been none.
func (r Repo) FindPull(ctx context.Context, owner, branch string) (Pull, bool, error) {
	all, err := list[Standing](ctx, r, "pulls?"+url.Values{"head": {owner + ":" + branch}, "state": {"all"}}.Encode())
	if err != nil || len(all) == 0 {
		return Pull{}, false, err
	}
	return Pull{r, all[max(0, slices.IndexFunc(all, Standing.Open))].Number}, true, nil
}

// SetClosing makes these the issues that Ralph has the pull request close. The
// rest of its description stays, and all of it once the pull request is closed.
func (p Pull) SetClosing(ctx context.Context, issues []string) error {
	now, err := p.Standing(ctx)
	if err != nil {
		return err
	}
	body := fit(withClosing(now.Body, issues))
	if body == now.Body || !now.Open() {
		return nil
	}
	return p.Repo.sendBody(ctx, "PATCH", p.path(), body)
}
