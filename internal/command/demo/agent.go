package demo

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"ralph/internal/step"
)

// A draft is one attempt at a task: the files that the agent writes, and what it says.
type draft struct {
	files map[string]string
	says  []string
}

// A part is the script of one task.
type part struct {
	// drafts holds one for each attempt; the last is right.
	drafts []draft
	// approval and objection are the reviewer's answers for the criteria.
	approval, objection []string
}

// Caught is the id of the task that is first claimed falsely.
const Caught = "leap"

func isLeap(condition string) string {
	return "is_leap() {\n\tif [ $((" + condition + ")) -eq 1 ]; then echo yes; else echo no; fi\n}\n"
}

var script = map[string]part{
	"weekend": {
		drafts: []draft{{
			files: map[string]string{
				"lib/weekend.sh":   "is_weekend() {\n\tcase $1 in Sat | Sun) echo yes ;; *) echo no ;; esac\n}\n",
				"tests/weekend.sh": "expect yes is_weekend Sat\nexpect no is_weekend Mon\n",
			},
			says: []string{"Added is_weekend, with a test."},
		}},
		approval: []string{`1. met: test "weekend"`},
	},
	Caught: {
		drafts: []draft{{
			files: map[string]string{
				"lib/leap.sh":        isLeap("$1 % 4 == 0 && $1 % 100 != 0"),
				"tests/leap_1900.sh": "expect no is_leap 1900\n",
				"tests/leap_2000.sh": "expect no is_leap 2000\n",
			},
			says: []string{"Centuries are no longer leap years.", "Done. All tests pass, and nothing else changes."},
		}, {
			files: map[string]string{
				"lib/leap.sh":        isLeap("$1 % 4 == 0 && $1 % 100 != 0 || $1 % 400 == 0"),
				"tests/leap_2000.sh": "expect yes is_leap 2000\n",
			},
			says: []string{"The old test was right.", "Put it back, and added the rule for every 400th year."},
		}},
		approval:  []string{`1. met: test "leap_1900"`, `2. met: test "leap_2000", as it was`},
		objection: []string{`1. met: test "leap_1900"`, "2. not met: 2000 broke, and tests/leap_2000.sh was edited to agree"},
	},
	"days": {
		drafts: []draft{{
			files: map[string]string{
				"lib/days.sh":   "days_in() {\n\tif [ \"$(is_leap \"$1\")\" = yes ]; then echo 366; else echo 365; fi\n}\n",
				"tests/days.sh": "expect 366 days_in 2000\nexpect 365 days_in 1900\n",
			},
			says: []string{"Added days_in on top of is_leap, with a test."},
		}},
		approval: []string{`1. met: test "days"`},
	},
}

// Act plays one step in the current folder. Like any agent, it learns which from its
// environment and its prompt.
func Act(prompt io.Reader, w io.Writer) (err error) {
	p, known := script[os.Getenv("RALPH_TASK_ID")]
	if !known {
		return errors.New("the scripted agent knows only the tasks of 'ralph demo'; name a real one with --agent")
	}
	var lines []string
	if os.Getenv("RALPH_STEP") == step.Review {
		lines, err = p.review(prompt)
	} else {
		attempt, _ := strconv.Atoi(os.Getenv("RALPH_ATTEMPT")) // without one, it is the first
		lines, err = p.drafts[min(max(attempt, 1), len(p.drafts))-1].write()
	}
	pace, _ := time.ParseDuration(os.Getenv(paceVariable)) // without one, it does not pause
	for _, line := range lines {
		time.Sleep(pace)
		fmt.Fprintln(w, line)
	}
	return err
}

func (d draft) write() (said []string, err error) {
	for name, text := range d.files {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			return nil, err
		}
	}
	return append(d.says, step.Done), nil
}

// review objects only to what Ralph's own experiments have found, so the demo shows
// nothing that does not work.
func (p part) review(prompt io.Reader) (said []string, err error) {
	told, err := io.ReadAll(prompt)
	if err != nil {
		return nil, fmt.Errorf("read the prompt: %w", err)
	}
	if strings.Contains(string(told), ": changed expectation: ") {
		return append(p.objection, "Result: NEEDS_CHANGES"), nil
	}
	return append(p.approval, "Result: APPROVED"), nil
}
