// Package forge talks to GitHub through its CLI, gh, which holds the login so
// that Ralph need not.
package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"ralph/internal/file/excerpt"
	"ralph/internal/git"
	"ralph/internal/lazy"
	"ralph/internal/proc"
)

// Bounds on one call of gh, with all the pages that it fetches.
const (
	patience = 3 * time.Minute
	maxReply = 64 << 20
)

// Client runs gh in a repository.
type Client struct {
	Root string
	// Repo, as [HOST/]OWNER/NAME, overrules the repository that gh would choose
	// among the remotes.
	Repo string
}

// Cause is why a call failed, as far as a caller can act on it.
type Cause int

// The causes of a failed call.
const (
	Other Cause = iota
	LoggedOut
	RateLimited
	// Unavailable covers the network, GitHub's own faults and replies cut short.
	Unavailable
	Forbidden
	Missing
)

// Error is a call of gh that failed.
type Error struct {
	Command, Message string
	Cause            Cause
}

func (e *Error) Error() string {
	text := "gh " + e.Command + ": " + e.Message
	switch e.Cause {
	case LoggedOut:
		return text + "\nGitHub does not take gh's login; run 'gh auth login', then this command again."
	case RateLimited:
		return text + "\nGitHub's rate limit is used up; 'gh api rate_limit' says when it resets."
	default:
		return text
	}
}

// CauseOf returns why a call failed; Other, if err is no *Error.
func CauseOf(err error) Cause {
	if failed, ok := errors.AsType[*Error](err); ok {
		return failed.Cause
	}
	return Other
}

// causes match gh's messages. The first counts: a rate limit is a 403 too.
var causes = []struct {
	words lazy.Regexp
	cause Cause
}{
	{lazy.Compile(`(?i)rate limit|HTTP 429`), RateLimited},
	{lazy.Compile(`HTTP 401|gh auth login`), LoggedOut},
	{lazy.Compile(`HTTP 403`), Forbidden},
	{lazy.Compile(`HTTP (404|410)`), Missing},
	{lazy.Compile(`HTTP 5\d\d|error connecting|dial |timeout|connection reset|EOF|unexpected end`), Unavailable},
}

// commandOf names a call in messages.
func commandOf(args []string) string {
	command, _, _ := strings.Cut(args[0]+" "+args[1], "?")
	return command
}

func failure(command, message string) *Error {
	for _, c := range causes {
		if c.words().MatchString(message) {
			return &Error{command, message, c.cause}
		}
	}
	return &Error{command, message, Other}
}

// stream runs gh and passes its output to stdout. The call is supervised, so
// that a killed Ralph posts nothing behind the back of the next one.
func (c Client) stream(ctx context.Context, stdin string, stdout io.Writer, args ...string) error {
	command := commandOf(args)
	ctx, cancel := context.WithTimeoutCause(ctx, patience,
		&Error{command, "no answer within " + patience.String(), Unavailable})
	defer cancel()
	env := append(git.Environ(), "GH_PROMPT_DISABLED=1", "GH_FORCE_TTY=", "GH_DEBUG=", "CLICOLOR_FORCE=", "NO_COLOR=1")
	if c.Repo != "" {
		env = append(env, "GH_REPO="+c.Repo)
	}
	stderr := excerpt.Head{Limit: 4 << 10}
	code, err := proc.Run(ctx, proc.Cmd{
		Args: append([]string{"gh"}, args...), Dir: c.Root, Env: env,
		Stdin: strings.NewReader(stdin), Stdout: stdout, Stderr: &stderr,
	})
	switch {
	case errors.Is(err, proc.ErrNotFound):
		return errors.New("gh is not installed; get it from https://cli.github.com, then run 'gh auth login'")
	case err != nil:
		return err
	case code != 0:
		message := strings.TrimPrefix(strings.TrimSpace(string(stderr.Bytes())), "gh: ")
		if message == "" {
			message = "exit code " + strconv.Itoa(code)
		}
		return failure(command, message)
	default:
		return nil
	}
}

// run is stream for a reply that is held whole, and is never empty.
func (c Client) run(ctx context.Context, stdin string, args ...string) (string, error) {
	stdout := excerpt.Head{Limit: maxReply}
	if err := c.stream(ctx, stdin, &stdout, args...); err != nil {
		return "", err
	}
	command := commandOf(args)
	reply := bytes.TrimSpace(stdout.Bytes())
	switch {
	case stdout.Cut():
		return "", &Error{command, "the reply is larger than 64 MB; ask for less", Other}
	case len(reply) == 0:
		return "", &Error{command, "the reply is empty; try again", Unavailable}
	default:
		return string(reply), nil
	}
}

// decode runs gh, and returns each JSON value that it prints.
func decode[T any](ctx context.Context, c Client, stdin string, args ...string) ([]T, error) {
	reply, err := c.run(ctx, stdin, args...)
	if err != nil {
		return nil, err
	}
	var values []T
	for d := json.NewDecoder(strings.NewReader(reply)); d.InputOffset() < int64(len(reply)); {
		var value T
		if err := d.Decode(&value); err != nil {
			message := fmt.Sprintf("the reply cannot be read (%v); try again", err)
			return nil, &Error{commandOf(args), message, Unavailable}
		}
		values = append(values, value)
	}
	return values, nil
}
