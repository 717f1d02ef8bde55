package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/step"
	"ralph/internal/workspace"
)

// A parcel is a commit that holds an order or a report as its only file, and
// has the code as its parent. So one ref carries both, and no size limit of
// Temporal's applies.
const parcelFile = "parcel.json"

// refsOf returns the prefix of a job's refs on the remote or, given a checkout's
// identity, of all its jobs' refs.
func refsOf(id string) string { return "refs/ralph/fleet/" + id }

func orderRef(job string) string { return refsOf(job) + "/order" }

// reportRef is a try's own, so a late one overwrites nothing.
func reportRef(job string, try int32) string { return fmt.Sprintf("%s/report-%d", refsOf(job), try) }

// order is a job with what a worker needs to perform it as the coordinator would.
type order struct {
	Job step.Job `json:"job"`
	// Limits, Browser and Sandbox are the run's. Agents and the setup of a
	// worktree are the worker's own affair.
	Limits  config.Limits  `json:"limits"`
	Browser config.Browser `json:"browser"`
	Sandbox bool           `json:"sandbox,omitempty"`
	// Screenshots are the attempt's so far, and EvidenceDir is the folder in
	// which prompts say that they are.
	Screenshots plan.Files `json:"screenshots,omitempty"`
	EvidenceDir string     `json:"evidence_dir"`
}

// report is what came of an order.
type report struct {
	Product step.Product `json:"product"`
	// Results are by step. Left holds only the files that differ from the job's
	// inputs, and Evidence is relative to the attempt's folder.
	Results     map[int]step.Result `json:"results"`
	Logs        map[int][]byte      `json:"logs"`
	Screenshots plan.Files          `json:"screenshots,omitempty"`
	Progress    progress            `json:"progress"`
}

// pack returns the parcel of an order or a report about some code.
func pack(ctx context.Context, repo *git.Repo, code string, content any) (string, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return "", fmt.Errorf("pack a step: %w", err)
	}
	return repo.CommitFile(ctx, code, parcelFile, data, "A step on its way between Ralph's machines")
}

// unpack reads a parcel that has been fetched.
func unpack[T order | report](ctx context.Context, repo *git.Repo, parcel string) (content T, err error) {
	data, err := repo.StoredFile(ctx, parcel, parcelFile)
	if err == nil {
		err = json.Unmarshal(data, &content)
	}
	if err != nil {
		err = fmt.Errorf("unpack a step: %w", err)
	}
	return content, err
}

// maxScreenshots bounds the bytes of the screenshots in one parcel.
const maxScreenshots = 16 << 20

// readScreenshots returns as many of the files at paths as a parcel takes, by
// their names within dir.
func readScreenshots(dir string, paths []string) (plan.Files, error) {
	files, room := plan.Files{}, maxScreenshots
	for _, path := range paths {
		data, err := workspace.Folder(dir).File(path)
		if err != nil {
			return nil, fmt.Errorf("read a screenshot: %w", err)
		}
		if len(data) <= room {
			room -= len(data)
			files[filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))] = data
		}
	}
	return files, nil
}

// watched returns a job's watched files as it was given them.
func watched(job step.Job) plan.Files {
	files := workspace.Inside(job.Inputs)
	maps.DeleteFunc(
		files, func(name string, data []byte) bool { return data == nil || !workspace.Matches(job.Watch, name) },
	)
	return files
}

// edits returns the files in which left differs from given; a removed one is nil.
func edits(given, left plan.Files) plan.Files {
	changed := plan.Files{}
	for name := range given {
		changed[name] = nil
	}
	maps.Copy(changed, left)
	maps.DeleteFunc(changed, func(name string, data []byte) bool { return workspace.Same(given[name], data) })
	return changed
}

// edited is the reverse of edits.
func edited(given, changed plan.Files) plan.Files {
	left := plan.Files{}
	maps.Copy(left, given)
	maps.Copy(left, workspace.Inside(changed))
	maps.DeleteFunc(left, func(_ string, data []byte) bool { return data == nil })
	return left
}
