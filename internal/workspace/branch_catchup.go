package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
)

// CatchUp moves a branch that is Behind to the tasks that have landed, or returns
// an *InTheWay. Own are globs of Ralph's files, which the checkout has ahead of the
// branch; any that the user has since put back are brought forward again.
func (b *Branch) CatchUp(ctx context.Context, own []string) error {
	tip, err := b.settle(ctx, nil)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil || b.ahead == "" {
		return err
	}
	fork := tip
	if tip != b.unborn {
		if fork, err = b.repo.MergeBase(ctx, tip, b.ahead); err != nil {
			return err
		}
	}
	if fork == b.ahead { // the user has merged it
		return b.setAhead(ctx, "")
	}
	records, err := b.bringForward(ctx, fork, own)
	if err != nil {
		return err
	}
	if _, err := b.SaveStaged(ctx, tip, records); err != nil {
		return err
	}
	if fork != tip {
		return &InTheWay{What: "you have committed to it meanwhile", Diverged: true}
	}
	// Recorded first, since no event leads a rerun to what this leaves half written.
	dir := journal.In(b.repo.GitDir)
	if err := dir.Store(catchUpFile, catchUp{Branch: b.Name, To: b.ahead, Records: records}); err != nil {
		return fmt.Errorf("record the catch-up: %w", err)
	}
	if err = b.move(ctx, tip, b.ahead, records); errors.Is(err, ErrHalfDone) {
		return err
	}
	if err == nil {
		err = b.setAhead(ctx, "")
	}
	return errors.Join(err, dir.Discard(catchUpFile))
}

// catchUpFile holds a catchUp while that is under way.
const catchUpFile = "catch-up.json"

type catchUp struct {
	Branch  string   `json:"branch"`
	To      string   `json:"to"`
	Records []string `json:"records,omitempty"`
}

// RetreatCatchUp is Retreat for a CatchUp, if one was killed.
func RetreatCatchUp(ctx context.Context, checkout *git.Repo, killed time.Time) error {
	dir := journal.In(checkout.GitDir)
	var c catchUp
	if found, err := dir.Load(catchUpFile, &c); err != nil || !found {
		return err
	}
	current, err := checkout.Branch(ctx)
	if err == nil && current == c.Branch {
		err = Retreat(ctx, checkout, c.To, c.Records, killed)
	}
	if err != nil {
		return err
	}
	return dir.Discard(catchUpFile)
}

// bringForward returns those of Ralph's own files that have changed since fork. Any
// that the checkout has as they were there it brings up to date.
func (b *Branch) bringForward(ctx context.Context, fork string, own []string) (records []string, err error) {
	if current, err := b.repo.Branch(ctx); err != nil || current != b.Name || fork == "" {
		return nil, err
	}
	changed, err := b.repo.Changed(ctx, fork, b.ahead)
	if err != nil {
		return nil, err
	}
	root := Folder(b.repo.Root)
	for _, e := range slices.DeleteFunc(changed, func(e git.Entry) bool { return !Matches(own, e.Path) }) {
		records = append(records, e.Path)
		have, haveErr := root.File(e.Path)
		was, wasErr := b.repo.File(ctx, fork, e.Path)
		want, wantErr := b.repo.File(ctx, b.ahead, e.Path)
		if err := errors.Join(haveErr, wasErr, wantErr); err != nil {
			return nil, err
		}
		if !Same(have, was) {
			continue
		}
		if err := root.Write(map[string][]byte{e.Path: want}); err != nil {
			return nil, err
		}
	}
	return records, nil
}
