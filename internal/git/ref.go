package git

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// BranchRef returns the full name of a branch.
func BranchRef(name string) string { return "refs/heads/" + name }

// Resolve returns the object that a revision names, or "" if there is none.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	id, err := r.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev)
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}\n$`)

// ReadRef is Resolve for HEAD or the full name of a shared ref. Ralph asks this
// before every step, so a ref that has a file of its own is read from there.
func (r *Repo) ReadRef(ctx context.Context, ref string) (string, error) {
	dir := r.CommonDir
	if ref == "HEAD" {
		dir = r.GitDir
	}
	if id, err := os.ReadFile(filepath.Join(dir, ref)); err == nil && objectID.Match(id) {
		return string(id[:len(id)-1]), nil
	}
	return r.Resolve(ctx, ref)
}

// IsOn reports whether HEAD's own file shows that ref is checked out here. False
// is no answer, since git may keep HEAD elsewhere.
func (r *Repo) IsOn(ref string) bool {
	head, err := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	return err == nil && string(head) == "ref: "+ref+"\n"
}

// Branch returns the name of the branch that is checked out, or "".
func (r *Repo) Branch(ctx context.Context) (string, error) {
	ref, err := r.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return name, nil
	}
	if saidNo(err) {
		err = nil
	}
	return "", err
}

// ValidBranch reports whether name can be a branch's.
func (r *Repo) ValidBranch(ctx context.Context, name string) bool {
	return name != "HEAD" && !strings.HasPrefix(name, "-") && r.do(ctx, "check-ref-format", BranchRef(name)) == nil
}

// Switch checks out a branch, creating it from HEAD if create is set. It
// changes nothing if that would lose an edit or an ignored file.
func (r *Repo) Switch(ctx context.Context, name string, create bool) error {
	args := []string{"switch", "--quiet", "--no-guess", "--no-overwrite-ignore", name}
	if create {
		args = []string{"switch", "--quiet", "--no-track", "--create", name}
	}
	return r.do(ctx, args...)
}

// SetRef points ref at id.
func (r *Repo) SetRef(ctx context.Context, ref, id string) error {
	return r.do(ctx, "update-ref", ref, id)
}

// Advance moves ref to next only if it still points at prev, so that a commit
// made meanwhile is never overwritten. An empty prev means no such ref.
func (r *Repo) Advance(ctx context.Context, ref, prev, next, why string) error {
	return r.do(ctx, "update-ref", "--create-reflog", "-m", ownAction+": "+why, ref, next, prev)
}

// Refs returns the names of the refs under prefix.
func (r *Repo) Refs(ctx context.Context, prefix string) ([]string, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(refname)", prefix)
	return strings.Fields(out), err
}

// BranchesWith returns the full names of the local and remote branches that
// hold a commit.
func (r *Repo) BranchesWith(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(refname)", "--contains", commit, "refs/heads", "refs/remotes")
	return strings.Fields(out), err
}

// DeleteRefs removes refs; one that does not exist is no error.
func (r *Repo) DeleteRefs(ctx context.Context, refs ...string) error {
	var script strings.Builder
	for _, ref := range refs {
		script.WriteString("delete " + ref + "\n")
	}
	_, err := r.exec(ctx, command{args: []string{"update-ref", "--stdin"}, stdin: script.String()})
	return err
}

// Detach points HEAD at a commit, and leaves the index and the files alone.
func (r *Repo) Detach(ctx context.Context, commit string) error {
	return r.do(ctx, "update-ref", "--no-deref", "--create-reflog", "-m", ownAction+": step", "HEAD", commit)
}

// Fold is Detach at the end of a step, which AgentMessage sees through.
func (r *Repo) Fold(ctx context.Context, commit string) error {
	return r.do(ctx, "update-ref", "--no-deref", "--create-reflog", "-m", ownAction+": "+TakingBack, "HEAD", commit)
}

// Attach points HEAD at a ref, and leaves the index and the files alone.
func (r *Repo) Attach(ctx context.Context, ref string) error {
	return r.do(ctx, "-c", "core.logAllRefUpdates=true", "symbolic-ref", "-m", ownAction+": step", "HEAD", ref)
}

// The values of GIT_REFLOG_ACTION by which a reflog tells who moved a ref.
const (
	ownAction   = "ralph"
	agentAction = "ralph's agent"
)

// TakingBack is the reason given for a move that undoes an agent's.
const TakingBack = "take back what an agent did"

// AgentEnv is the variable that marks what a step does with git.
const AgentEnv = "GIT_REFLOG_ACTION=" + agentAction

// Move is one entry of a reflog.
type Move struct {
	// From is empty for the oldest entry.
	From, To string
	Message  string
}

// ByAgent reports whether a command within a step made the move.
func (m Move) ByAgent() bool { return strings.HasPrefix(m.Message, agentAction) }

func (m Move) byRalph() bool {
	return m.Message == ownAction || strings.HasPrefix(m.Message, ownAction+":")
}

// Unsigned reports whether the move was made by a command that does not say
// who ran it, such as update-ref.
func (m Move) Unsigned() bool { return m.Message == "" || strings.HasPrefix(m.Message, "branch:") }

// Switches reports whether the user checked something out.
func (m Move) Switches() bool { return strings.HasPrefix(m.Message, "checkout:") }

// Plumbing reports whether the move was made by a command that people hardly
// use on a branch of their own repository, such as update-ref or push.
func (m Move) Plumbing() bool { return !strings.Contains(m.Message, ": ") }

// StartsRebase reports whether a rebase began, whoever ran it.
func (m Move) StartsRebase() bool { return strings.Contains(m.Message, " (start): checkout ") }

// Commits reports whether the user made a commit.
func (m Move) Commits() bool {
	return slices.ContainsFunc([]string{"commit", "cherry-pick", "revert"}, func(verb string) bool {
		return strings.HasPrefix(m.Message, verb)
	})
}

// MovesSince returns how ref has moved, oldest first, since Ralph last moved it
// or, if that is later, since the user brought it to the commit known.
func (r *Repo) MovesSince(ctx context.Context, ref, known string) ([]Move, error) {
	return r.movesBackTo(ctx, ref, func(m Move) bool { return m.byRalph() || m.To == known && !m.ByAgent() })
}

// AgentMessage returns the message of the last commit, other than fork, to which
// the latest step's agent moved HEAD, even if that has been taken back; or "".
func (r *Repo) AgentMessage(ctx context.Context, fork string) (string, error) {
	moves, err := r.movesBackTo(ctx, "HEAD", func(m Move) bool { return m.byRalph() && !strings.HasSuffix(m.Message, TakingBack) })
	for _, m := range slices.Backward(moves) {
		if m.ByAgent() && m.To != m.From && m.To != fork {
			return r.Message(ctx, m.To)
		}
	}
	return "", err
}

// movesBackTo returns, oldest first, the moves after the newest that ends the search.
func (r *Repo) movesBackTo(ctx context.Context, ref string, ends func(Move) bool) ([]Move, error) {
	out, err := r.run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=1000", "-z", "--format=%H %gs", "--ignore-missing", ref, "--")
	if err != nil {
		return nil, err
	}
	var moves []Move
	for _, entry := range fields(out) {
		var m Move
		m.To, m.Message, _ = strings.Cut(entry, " ")
		if len(moves) > 0 {
			moves[len(moves)-1].From = m.To
		}
		if ends(m) {
			break
		}
		moves = append(moves, m)
	}
	slices.Reverse(moves)
	return moves, nil
}
