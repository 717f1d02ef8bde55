package engine

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"ralph/internal/journal"
)

// vetHooks keeps an agent from quietly getting past a commit hook by tampering
// with it. Ralph cannot tell who did that, so it puts nothing back. A hook that
// the work itself changes is left to the guard, since that may be the task.
func (c *candidate) vetHooks() error {
	now := c.Repo.CommitHooks()
	for _, name := range slices.Sorted(maps.Keys(c.hooks)) {
		file := filepath.Join(c.Repo.Hooks, name)
		within, _ := filepath.Rel(c.Repo.Root, file) // one that is not within is not in the work
		switch {
		case c.work.Touches(filepath.ToSlash(within)):
			delete(now, name)
		case now[name] == "":
			return fmt.Errorf("the %s hook was removed or switched off during the run, so nothing more was committed; put %s back, or start Ralph again to go on without it", name, file)
		case now[name] != c.hooks[name]:
			if err := c.record(c.key, journal.Notice{Text: "the hook " + file + " changed during the run", Warning: true}); err != nil {
				return err
			}
		}
	}
	c.hooks = now
	return nil
}
