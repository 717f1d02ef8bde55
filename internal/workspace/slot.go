// Package workspace provides the places where steps run, and the branch that
// their work lands on. A slot shows a snapshot of the code, and turns whatever a
// step left there into the next one.
//
// There are two kinds. [Worktrees] are folders outside the user's checkout: one
// for each job's agents, and a clean room for its checks and hooks. [Checkout]
// is the user's own, for a run in place.
package workspace

import (
	"context"
	"fmt"
	"strings"

	"ralph/internal/check"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/step"
)

// FirstSlot is the number of the first slot, and of the checkout when it is one.
const FirstSlot = 1

// AttemptMessage is the message of a snapshot's commit.
const AttemptMessage = "Attempt saved by Ralph"

// Slots hands out the slots of one run. Different ones may be used at once.
type Slots interface {
	// Slot returns where job number n runs a kind of step.
	Slot(ctx context.Context, n int, kind step.Kind) (Slot, error)
	// Salvage returns what a killed run left of a job.
	Salvage(ctx context.Context, job step.Job) (step.Product, error)
	// Omitted returns what the user's checkout has and the slots lack.
	Omitted(ctx context.Context) Omitted
}

// Omitted lists paths of the user's checkout, by why they are not in a slot.
type Omitted struct {
	Edited, Untracked, Ignored []string
	// Nothing is set when the checkout itself is the slot.
	Nothing bool
}

// Some names the first few of many paths.
func Some(paths []string) string {
	const most = 8
	if len(paths) <= most {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
}

// Slot is a folder in which one job runs at a time.
type Slot interface {
	// Folder returns where the slot is.
	Folder() Folder
	// Show makes the slot hold a job's snapshot and inputs. If the job edits, HEAD
	// is the snapshot's base and its changes are uncommitted, as an agent expects to
	// find its own work. Otherwise HEAD is the snapshot itself.
	Show(ctx context.Context, job step.Job) error
	// FailedSetup returns how installing failed on the snapshot on show, or nil. It
	// passes on the branch, so the snapshot is at fault.
	FailedSetup() *check.Result
	// Command returns what a step's process starts from, with the variables to add
	// to Ralph's own. If it is confined, it may also write to the grant.
	Command(grant Grant) (proc.Cmd, error)
	// MakeRoom moves aside whatever a step has put in the place of some files.
	MakeRoom(files plan.Files) error
	// Rewind must follow every check. It undoes what that has done to the snapshot's
	// files, by the time of the next Command, so that the next check judges the code that
	// would land. New files stay, since one check may build what another runs.
	//
	// If the check rewrote any of the job's Mendable files, Rewind only returns
	// those, and they become the job's product.
	Rewind(ctx context.Context) (mended []string, err error)
	// Capture returns what the job has left as one commit, whatever it did with git.
	Capture(ctx context.Context) (step.Product, error)

	// Commit makes a commit for the branch, with the user's hooks and signing. The
	// branch stays. Cancelling hooks ends the hooks; a refusal is a *git.HookError.
	Commit(ctx, hooks context.Context, c Commit) (string, error)
}

// Grant is what a confined step may write to besides its slot.
type Grant struct {
	Folders []string
	// State are an agent's own folders and files.
	State []string
}

// Commit is a commit to be made for the branch.
type Commit struct {
	// Snapshot is the code, and its base the parent.
	step.Snapshot
	// Files go into the commit besides the code.
	Files   plan.Files
	Message string
	Author  git.Author
	Rules   git.CommitRules
	Hooks   Hooks
}

// Hooks says which of the user's hooks a Commit runs.
type Hooks int

// The choices of hooks.
const (
	AllHooks Hooks = iota
	// SkipVerify passes over those that can refuse.
	SkipVerify
	// OnlyPreCommit runs that one, and makes no commit.
	OnlyPreCommit
)
