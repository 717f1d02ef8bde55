package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/journal"
	"ralph/internal/project"
	"ralph/internal/step"
	"ralph/internal/view"
)

// Extension is what another program adds to Ralph's command line, so that ralph
// itself need not link it.
type Extension struct {
	// Program is the name that help shows.
	Program string
	// Commands are listed under Heading.
	Heading  string
	Commands []*cobra.Command
	Remote   Remote
}

// Remote runs steps on other machines, with the agents that those have.
type Remote interface {
	step.Runner
	// Flags declares its flags of run, and Wanted reports whether they ask for it.
	Flags(set *pflag.FlagSet)
	Wanted() bool
	// Connect comes before the first job, and returns lines for the run's header.
	// If it succeeds, Close comes after the last.
	Connect(ctx context.Context, c project.Choices, j *journal.Journal) (notes []string, err error)
	Close() error
}

func (x Extension) extend(root *cobra.Command) *cobra.Command {
	if x.Program != "" {
		root.Use = x.Program
		group(root, x.Heading, x.Commands...)
	}
	return root
}

// with adds the flags of a Remote, which may be nil.
func (f *runFlags) with(remote Remote) *runFlags {
	if f.remote = remote; remote != nil {
		remote.Flags(f.core)
	}
	return f
}

// connect readies the session's Remote, if it has one.
func (s *session) connect(cmd *cobra.Command) (disconnect func(), err error) {
	if s.remote == nil {
		return func() {}, nil
	}
	notes, err := s.remote.Connect(cmd.Context(), s.Choices, s.Journal)
	s.Notes = append(s.Notes, notes...)
	return func() {
		if err := s.remote.Close(); err != nil { // the exit code is the run's
			fmt.Fprintln(cmd.ErrOrStderr(), "ralph:", view.Clean(err.Error()))
		}
	}, err
}
