package flow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/check"
	"ralph/internal/check/guard"
	"ralph/internal/check/proof"
	"ralph/internal/journal"
	"ralph/internal/step"
)

func said(c Call, message string) journal.Step { return ran(c, agent.Finished, message) }

// shown returns a green check step with evidence.
func shown(e *proof.Evidence) journal.Step {
	s := checksRan(step.Checked{Result: check.Result{Passed: true}})
	s.Result.Proof = e
	return s
}

func wantInPrompt(t *testing.T, move Move, parts ...string) {
	t.Helper()
	prompt := move.(Run)[0].Prompt
	for _, part := range parts {
		if !strings.Contains(prompt, part) {
			t.Errorf("no %q in:\n%s", part, prompt)
		}
	}
}

var built = said(implement, "I used a merge sort.\n"+step.Done)

func TestReviewerIsGivenTheEvidence(t *testing.T) {
	turn := turnAfter(built, shown(&proof.Evidence{Gap: "it changes no test"}))
	turn.Diff = "+func Sort()"
	wantInPrompt(t, wantMove(t, turn, "run review"),
		"> I used a merge sort.", "+func Sort()", "No test fails without the work: it changes no test.", "2. It is stable")
}

func TestWhenAReviewIsNeeded(t *testing.T) {
	concern := &proof.Evidence{Findings: make([]guard.Finding, 1)}
	for name, tt := range map[string]struct {
		on       bool
		evidence *proof.Evidence
		want     bool
	}{"on": {true, nil, true}, "off": {false, nil, false}, "off, with a finding": {false, concern, true}} {
		turn := turnAfter(built, shown(tt.evidence))
		turn.Review = tt.on
		if got := ReviewIfNeeded(turn) != nil; got != tt.want {
			t.Errorf("%s: reviewed is %v", name, got)
		}
	}
}

func TestFalseCitationIsPutBackOnce(t *testing.T) {
	cites := said(review, "1. met: sort.go\n2. met: TestStable in stable_test.go\nResult: APPROVED")
	cites.Result.Unfounded = []step.Citation{{Name: "stable_test.go"}, {Name: "aside.md"}}
	turn := turnAfter(built, shown(&proof.Evidence{Passed: 1}), cites)
	const fault = "no test TestStable ran, and there is no file stable_test.go"
	wantInPrompt(t, wantMove(t, turn, "run review"), fault)

	turn = turn.then(cites)
	wantMove(t, turn, "run cleanup")
	if got := turn.answers(); got[0].Verdict != step.Met || got[1].Verdict != step.Unknown {
		t.Errorf("answers: %v", got)
	}
	if !slices.ContainsFunc(remarks(turn), func(r journal.Remark) bool { return strings.Contains(r.Text, fault) }) {
		t.Errorf("remarks: %v", remarks(turn))
	}
}

func TestWhatIsGoneMayBeCited(t *testing.T) {
	cites := said(review, "1. met: old.go is gone\n2. met: no trace of lib/tmp.go\nResult: APPROVED")
	cites.Result.Unfounded = []step.Citation{{Name: "old.go"}, {Name: "lib/tmp.go"}}
	turn := turnAfter(built, shown(nil))
	turn.Task.Criteria = []string{"It sorts", "tmp.go is not written"}
	turn.History.Work.Changes = []step.Change{{Path: "lib/old.go", Deleted: true}}
	wantMove(t, turn.then(cites), "run cleanup")
}

func TestBody(t *testing.T) {
	tested := shown(&proof.Evidence{Failing: proof.List{Names: []string{"TestSort"}}})
	answered := said(review, "1. met: fixes #7 [skip ci], "+strings.Repeat("and so on ", 6)+"\nResult: APPROVED")
	for want, turn := range map[string]Turn{
		`- [met] It sorts
  fixes (#7) (skip ci), and so on and so on and so on and so on and so
  on and so on
- [unknown] It is stable

Tested and reviewed; fails without the work: TestSort.`: turnAfter(built, tested, answered),
		`- [unknown] It sorts
- [unknown] It is stable

Unproven; not reviewed, and no test fails without the work.`: turnAfter(built, shown(nil)),
	} {
		if got := body(turn); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestRetryRecallsEveryAttemptWithinBounds(t *testing.T) {
	turn := turnAfter()
	turn.Attempts = 50
	var sizes []int
	for n := range 40 {
		turn = turn.then(said(implement, fmt.Sprintf("Try %d. %s", n, strings.Repeat("word ", 2000))))
		turn = turn.rejected(journal.Rejected{Reason: fmt.Sprint("of fault ", n), Feedback: fmt.Sprint("Detail ", n)})
		move := wantMove(t, turn, "run implement")
		wantInPrompt(t, move, "of fault 0.", fmt.Sprint("> Try ", n), fmt.Sprint("> Detail ", max(n-1, 0)))
		sizes = append(sizes, len(move.(Run)[0].Prompt))
	}
	if grown := sizes[39] - sizes[9]; grown > 30*60 {
		t.Errorf("30 more attempts add %d bytes", grown)
	}
}

func TestAnswerComesWithWhatLedToIt(t *testing.T) {
	asked := said(implement, "Both fit the schema.\n<question>Which?</question>")
	asked.Result.Question = "Which?"
	turn := turnAfter(asked)
	turn.History.Guidance = []journal.Guidance{{Question: "Which?", Text: "The first."}}
	wantInPrompt(t, wantMove(t, turn, "run implement"), "> Both fit the schema.", "The answer: The first.")
}

func TestBlockerQuotesTheRoundThatBlocked(t *testing.T) {
	turn := turnAfter(built).rejected(journal.Rejected{Feedback: "old news", Free: true})
	turn = turn.then(built, shown(nil), said(review, "Still thin.\nResult: APPROVED"))
	if got := lastWord(turn); !strings.HasPrefix(got, "Still thin.") {
		t.Errorf("it quotes %q", got)
	}
}
