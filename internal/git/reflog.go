package git

import (
	"context"
	"slices"
	"strings"
)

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
	moves, err := r.movesBackTo(
		ctx, "HEAD", func(m Move) bool { return m.byRalph() && !strings.HasSuffix(m.Message, TakingBack) },
	)
	for _, m := range slices.Backward(moves) {
		if m.ByAgent() && m.To != m.From && m.To != fork {
			return r.Message(ctx, m.To)
		}
	}
	return "", err
}

// movesBackTo returns, oldest first, the moves after the newest that ends the search.
func (r *Repo) movesBackTo(ctx context.Context, ref string, ends func(Move) bool) ([]Move, error) {
	out, err := r.run(
		ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=1000", "-z", "--format=%H %gs",
		"--ignore-missing", ref, "--",
	)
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
