package forge

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Author is who wrote an issue or a comment.
type Author struct {
	// User has no login if the account was deleted.
	User        struct{ Login string }
	Association string `json:"author_association"`
}

// Trust decides whose text may steer an agent. Anyone can write on a public
// repository, so that is only people with write access, the user, and those
// whom the user names.
type Trust struct {
	// Viewer is the login that gh acts under.
	Viewer string

	repo  Repo
	named []string
	// objections holds what GitHub has said of each login.
	objections map[string]string
}

// Trust returns a Trust that also takes the word of the named logins.
func (r Repo) Trust(ctx context.Context, named []string) (*Trust, error) {
	replies, err := query[struct{ Viewer struct{ Login string } }](ctx, r, "{viewer{login}}")
	if err != nil {
		return nil, err
	}
	viewer := replies[0].Viewer.Login
	named = append(slices.Clone(named), viewer)
	return &Trust{Viewer: viewer, repo: r, named: named, objections: map[string]string{}}, nil
}

// Objection returns why an author's text is left out, or "" if it is taken.
// The association alone cannot tell: a member or collaborator may only read.
func (t *Trust) Objection(ctx context.Context, a Author) (string, error) {
	login := a.User.Login
	isLogin := func(name string) bool { return strings.EqualFold(strings.TrimPrefix(name, "@"), login) }
	switch {
	case login == "":
		return "its author's account is gone", nil
	case a.Association == "OWNER" || slices.ContainsFunc(t.named, isLogin):
		return "", nil
	}
	if objection, known := t.objections[login]; known {
		return objection, nil
	}
	objection, err := t.ask(ctx, login)
	if err != nil {
		return "", err
	}
	t.objections[login] = objection
	return objection, nil
}

func (t *Trust) ask(ctx context.Context, login string) (string, error) {
	access, err := get[struct{ Permission string }](ctx, t.repo, "collaborators/"+url.PathEscape(login)+"/permission")
	switch {
	case CauseOf(err) == Forbidden: // as it is for a contributor who works from a fork
		return fmt.Sprintf("GitHub does not say whether %s has write access; --trust %[1]s vouches for them", login), nil
	case err != nil && CauseOf(err) != Missing:
		return "", err
	case slices.Contains([]string{"admin", "maintain", "write"}, access.Permission):
		return "", nil
	default:
		return login + " has no write access", nil
	}
}
