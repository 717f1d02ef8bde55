package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/file/excerpt"
	"ralph/internal/proc"
	"ralph/internal/view"
)

// sender returns how the views give orders: by running the very command that a
// person would type, so that the two cannot differ.
func (p site) sender(root *cobra.Command) view.Send {
	return func(ctx context.Context, o view.Order) (string, error) {
		args, err := p.orderArgs(root, o)
		if err != nil {
			return "", err
		}
		self, err := os.Executable()
		if err != nil {
			return "", fmt.Errorf("find Ralph's program: %w", err)
		}
		const maxSaid = 2000
		out, complaint := &excerpt.Tail{Limit: maxSaid}, &excerpt.Tail{Limit: maxSaid}
		command := proc.Cmd{Args: append([]string{self}, args...), Dir: p.cwd, Stdout: out, Stderr: complaint}
		code, err := proc.RunDirect(ctx, command)
		if err != nil {
			return "", fmt.Errorf("give the order: %w", err)
		}
		said := strings.TrimSpace(out.String())
		if code != 0 {
			why := strings.TrimPrefix(strings.TrimSpace(complaint.String()), "ralph: ")
			return "", errors.New(cmp.Or(why, said, fmt.Sprintf("%s exited %d", o.Verb, code)))
		}
		return said, nil
	}
}

// orderArgs returns the arguments of the command that gives an order.
func (p site) orderArgs(root *cobra.Command, o view.Order) ([]string, error) {
	if err := o.Vet(); err != nil {
		return nil, err
	}
	cmd, _, err := root.Find([]string{o.Verb})
	if err != nil || cmd == root {
		return nil, fmt.Errorf("this Ralph has no command %q", o.Verb)
	}
	args, operands := []string{o.Verb}, []string{"--"}
	if cmd.Flags().Lookup("plan") != nil {
		path := o.Plan
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.root, path)
		}
		args = append(args, "--plan="+path)
	}
	if o.ID != "" {
		operands = append(operands, o.ID)
	}
	if o.Verb == view.Retry.Verb {
		args = append(args, "--hint="+o.Text)
	} else if o.Text != "" {
		operands = append(operands, o.Text)
	}
	return append(args, operands...), nil
}
