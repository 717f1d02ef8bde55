package git

import (
	"context"
	"fmt"
)

// tidyAbove is how many KiB of loose objects are worth packing.
const tidyAbove = 16 << 10

// Tidy packs the loose objects if they have grown large. Each commit of a run stores the
// whole plan and progress log again, and a pack stores only their changes. It removes no
// object and rewrites no pack.
func (r *Repo) Tidy(ctx context.Context) error {
	out, err := r.line(ctx, "count-objects")
	if err != nil {
		return err
	}
	var count, kibibytes int
	if _, err := fmt.Sscanf(out, "%d objects, %d", &count, &kibibytes); err != nil {
		return fmt.Errorf("read the count of objects %q: %w", out, err)
	}
	if kibibytes < tidyAbove {
		return nil
	}
	return r.do(ctx, "-c", "repack.writeBitmaps=false", "repack", "--quiet", "-d", "-n")
}
