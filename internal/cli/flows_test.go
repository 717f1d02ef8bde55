package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// planFormats holds a plan of two open tasks in every format, as the files of a
// script.
var planFormats = map[string]struct{ path, files string }{
	"stories": {"prd.json", `
-- repo/prd.json --
{"userStories": [{"id": "A", "title": "One", "passes": false}, {"id": "B", "title": "Two", "passes": false}]}`},
	"team": {"prd.json", `
-- repo/prd.json --
{"branch": "feature/x", "stories": [{"id": "A", "title": "One", "team": {"design": ["UI Designer"]}}, {"id": "B", "title": "Two"}]}`},
	"items": {"prd.json", `
-- repo/prd.json --
{"items": [{"id": "A", "title": "One", "agent": "developer"}, {"id": "B", "title": "Two"}]}`},
	"checklist": {"TODO.md", `
-- repo/TODO.md --
- [ ] One
- [ ] Two`},
	"tasks": {"docs/specs/001-x", `
-- repo/docs/specs/001-x/tasks/TASK-001.md --
---
id: TASK-001
title: One
---
-- repo/docs/specs/001-x/tasks/TASK-002.md --
---
id: TASK-002
title: Two
---`},
	"specs": {"specs", `
-- repo/specs/0001-one.md --
# One
-- repo/specs/0002-two.md --
# Two`},
}

// everyFlowScript lands the first task in the checkout and the second in a
// worktree, with an agent that can play any part.
const everyFlowScript = `
repo
exits 1 ralph run 1 --flow %[1]s --plan %[2]s
exec ralph run --flow %[1]s --plan %[2]s -j 2 --reviewer scripted
grep ' review ' $WORK/calls
exec ralph status --json
stdout '"flow":"%[1]s","total":2,"done":2'
exec git rev-list --count HEAD
stdout '^3$'
grep -count=2 built code.txt
exec git status --porcelain --untracked-files=no
! stdout .
exec git ls-files
! stdout 'brief|retry-diff|^review-|\.ralph|\.claude|\.log$'

-- agent.sh --
case $RALPH_STEP in
implement) echo built >>code.txt; claim ;;
developer) echo built >>code.txt; echo HANDOFF:qa:Built ;;
pm) echo HANDOFF:developer:Build ;;
review | qa) echo 'PASS it works'; approve ;;
*) echo Nothing to add ;;
esac`

func TestEveryFlowOnEveryFormat(t *testing.T) {
	params := scriptParams(t)
	params.Dir = t.TempDir()
	formats := slices.Sorted(maps.Keys(planFormats))
	flows := allFlows().Names()
	for i, flow := range flows {
		for j, format := range formats {
			if j%len(flows) != i && !runsLong() { // each flow and each format once
				continue
			}
			plan := planFormats[format]
			script := strings.TrimSpace(fmt.Sprintf(everyFlowScript, flow, plan.path)+plan.files) + "\n"
			if err := os.WriteFile(filepath.Join(params.Dir, flow+"_on_"+format+".txtar"), []byte(script), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	testscript.Run(t, params)
}
