package team

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/memory"
	"ralph/internal/plan"
)

// maxOwners bounds the earlier stories that are named, and the files of each.
const maxOwners = 5

// verify is flow.Verify, and traces a red check to the earlier stories that it
// may concern. No reviewer sees such work, so none can.
func verify(t flow.Turn) flow.Move {
	move := flow.Verify(t)
	red, ok := move.(flow.Reject)
	if !ok || red.Cause != journal.CauseCheck {
		return move
	}
	heading := "REGRESSION: the failure names files of these earlier stories, whose behaviour must be kept:"
	stories := owners(t, namedIn(red.Feedback))
	if len(stories) == 0 {
		heading = "If this is a REGRESSION, it is likely in one of these earlier stories, whose files the work changes:"
		stories = owners(t, t.Work().Touches)
	}
	if len(stories) > 0 {
		red.Feedback += "\n\n" + heading + "\n- " + strings.Join(stories, "\n- ")
	}
	return red
}

// namedIn returns a test of whether some output names a file. Test runners often
// leave out its folder, or give only the last part of that.
func namedIn(output string) func(file string) bool {
	paths := map[string][]string{} // by their last element
	apart := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/", r)
	}
	for word := range strings.FieldsFuncSeq(output, apart) {
		word = path.Clean(strings.TrimRight(word, "."))
		paths[path.Base(word)] = append(paths[path.Base(word)], word)
	}
	return func(file string) bool {
		file = "/" + file
		return slices.ContainsFunc(paths[path.Base(file)], func(word string) bool {
			if path.IsAbs(word) { // where the repository begins in it is not known
				return strings.HasSuffix(word, file)
			}
			return strings.HasSuffix(file, "/"+strings.ReplaceAll(word, "../", ""))
		})
	}
}

// owners returns a line for each finished story that changed one of the files
// in question, the last in the plan first. The progress log knows of the stories
// that landed in another clone.
func owners(t flow.Turn, concerns func(file string) bool) []string {
	logged := memory.Changes(t.Files[t.Paths.Progress])
	var lines []string
	for _, story := range slices.Backward(t.Plan.Tasks) {
		if story.Status != plan.Done || len(lines) == maxOwners {
			continue
		}
		files := logged[story.ID]
		if landing := t.State.Task(story.Key).Landing; landing != nil {
			files = landing.Work.Paths()
		}
		files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !concerns(file) })
		if len(files) > 0 {
			named := strings.Join(files[:min(len(files), maxOwners)], ", ")
			lines = append(lines,
				fmt.Sprintf("%s (%s): %s", flow.Line(story.ID), flow.Line(story.Title), flow.Line(named)))
		}
	}
	return lines
}
