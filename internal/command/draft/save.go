package draft

import (
	"context"
	"fmt"
	"path"
	"time"

	"ralph/internal/file/atomicfile"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workspace"
)

// save writes a drafted plan, provided that its file still holds before, which
// is nil for no file. It keeps a copy of a plan that it replaces, unless git has one.
func (d Drafter) save(ctx context.Context, b Brief, p *plan.Plan, before []byte) error {
	root := workspace.Folder(d.Repo.Root)
	now, err := root.File(p.Path)
	if err != nil {
		return err
	}
	if !workspace.Same(now, before) {
		return fmt.Errorf("%s changed while the agent worked, so it is left as it is", p.Path)
	}
	// A file that git cannot give is copied.
	if committed, _ := d.Repo.File(ctx, "HEAD", p.Path); b.Existing == nil && before != nil &&
		!workspace.Same(before, committed) {
		kept := journal.In(d.Repo.GitDir).Path("replaced", time.Now().Format("20060102-150405.000-")+path.Base(p.Path))
		if err := atomicfile.Write(kept, before, 0o600); err != nil {
			return err
		}
		d.Observer.Warn(fmt.Sprintf("%s was not committed, so its earlier version is kept in %s", p.Path, kept))
	}
	return root.Write(p.Files)
}

// rescue keeps an answer that was paid for and cannot be used. It always returns
// an error, which says where the answer is.
func (d Drafter) rescue(answer []byte) error {
	kept := journal.In(d.Repo.GitDir).Planning().Path(file)
	if err := atomicfile.Write(kept, answer, 0o600); err != nil {
		return err
	}
	return fmt.Errorf("the agent's last answer is kept in %s", kept)
}
