package sdd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/file/jsonfile"
	"ralph/internal/flow"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/step"
)

// causeQuality is a score below the threshold.
const causeQuality journal.Cause = "quality"

// kpi is a TASK-N--kpi.json.
type kpi struct {
	TaskID          string     `json:"task_id"`
	EvaluatedAt     string     `json:"evaluated_at"`
	Overall         float64    `json:"overall_score"`
	Passed          bool       `json:"passed_threshold"`
	Threshold       float64    `json:"threshold"`
	Scores          []category `json:"kpi_scores"`
	Recommendations []string   `json:"recommendations"`
	Summary         string     `json:"summary"`
}

// category is a part of the score: the mean of its metrics, each from 0 to 10.
type category struct {
	Name     string             `json:"category"`
	Weight   float64            `json:"weight"`
	Score    float64            `json:"score"`
	Weighted float64            `json:"weighted_score"`
	Metrics  map[string]float64 `json:"metrics"`
	Evidence []string           `json:"evidence"`
}

// score is how good a review found the work.
type score struct {
	overall float64
	file    []byte
	// advice says where points were lost.
	advice string
	// unread says why the reviewer's own KPI file does not count.
	unread error
}

func (s score) lines(threshold float64) []string {
	var lines []string
	if s.unread != nil {
		lines = append(lines, fmt.Sprintf("%v, so Ralph scores the work itself", s.unread))
	}
	return append(lines, fmt.Sprintf("KPI score %.2f/10 (threshold %g)", s.overall, threshold))
}

// gates reports whether a review is followed by the KPI gate. The user's own
// approval is final, and so is one that an earlier loop has acted on.
func (f *Flow) gates(review *journal.Step) bool {
	return f.kpi && !f.noKPI && review.Result.Verdict == step.Approved &&
		!review.Result.ByUser && !review.Result.Adopted
}

// gate is met when the approved work scores high enough. Otherwise the work
// goes back, for as long as that helps.
func (f *Flow) gate(t flow.Turn) flow.Move {
	review := t.SinceBuilt().Named(step.Review).Last()
	if !f.gates(review) {
		return nil
	}
	now := f.score(t.Task.ID, t.Live(), review)
	if now.overall >= f.threshold {
		return nil
	}
	low := fmt.Sprintf("its KPI score of %.2f is below the threshold of %g", now.overall, f.threshold)
	way := fmt.Sprintf(" (see %s; --kpi-threshold and --no-kpi-check change the gate)", filesOf(t.Plan, t.Task).kpi)
	switch earlier := sentBack(t); {
	case len(earlier) >= f.qualityRounds:
		return flow.Block{Reason: fmt.Sprintf("%s, with all %d quality rounds used%s", low, f.qualityRounds, way)}
	case len(earlier) > 0 && now.overall <= f.score(t.Task.ID, t.Live(), earlier[0]).overall:
		return flow.Block{Reason: low + " and has stopped rising" + way}
	default:
		feedback := strings.TrimSpace(now.advice + "\n\n" + flow.ReviewText(review))
		return flow.Reject{Cause: causeQuality, Reason: low, Feedback: feedback, Free: true}
	}
}

// sentBack returns, newest first, the reviews whose score has ended a round
// since the task was last given fresh attempts.
func sentBack(t flow.Turn) (reviews flow.Steps) {
	for _, round := range slices.Backward(t.History.Live()) {
		if round.Closed && round.Rejection == nil {
			break
		}
		if round.Closed && round.Rejection.Cause == causeQuality {
			reviews = append(reviews, flow.Steps(round.Steps).Named(step.Review).Last())
		}
	}
	return reviews
}

// score returns the score of a review, which is one of steps: that of the KPI
// file written during it, else Ralph's own.
func (f *Flow) score(id string, steps flow.Steps, review *journal.Step) score {
	var unread error
	for file, text := range review.Result.Files {
		if strings.HasSuffix(file, ".json") {
			given, err := readScore(text)
			if err == nil {
				return given
			}
			unread = fmt.Errorf("%s cannot be read (%w)", file, err)
		}
	}
	before := steps[:slices.Index(steps, review)]
	k := kpi{
		TaskID: id, EvaluatedAt: flow.Stamp(review.Ended), Threshold: f.threshold, Recommendations: []string{},
		Scores: []category{compliance(review, before), quality(review), coverage(before.Named(step.Verify).Last())},
	}
	k.total()
	return score{
		overall: k.Overall, file: jsonfile.Encode(k), advice: strings.Join(k.Recommendations, "\n"), unread: unread,
	}
}

func readScore(text string) (score, error) {
	var given struct {
		Overall json.Number `json:"overall_score"`
	}
	if err := json.Unmarshal([]byte(text), &given); err != nil {
		return score{}, err
	}
	overall, err := given.Overall.Float64()
	if err != nil || overall < 0 || overall > 10 {
		return score{}, errors.New("it has no overall_score from 0 to 10")
	}
	return score{overall: overall, file: []byte(text)}, nil
}

func round2(v float64) float64 { return math.Round(v*100) / 100 }

// total works out everything that follows from the metrics.
func (k *kpi) total() {
	for i := range k.Scores {
		c := &k.Scores[i]
		for name, value := range c.Metrics {
			c.Metrics[name] = round2(max(value, 0))
			c.Score += c.Metrics[name] / float64(len(c.Metrics))
		}
		c.Score, c.Weighted = round2(c.Score), round2(c.Score*c.Weight/100)
		if k.Overall = round2(k.Overall + c.Weighted); c.Score < 10 {
			k.Recommendations = append(k.Recommendations,
				fmt.Sprintf("%s scores %g of 10: %s", c.Name, c.Score, strings.Join(c.Evidence, "; ")))
		}
	}
	outcome := "FAILED"
	if k.Passed = k.Overall >= k.Threshold; k.Passed {
		outcome = "PASSED"
	}
	k.Summary = fmt.Sprintf("Score: %.1f/10 - %s", k.Overall, outcome)
}

var issueCount = lazy.Compile(`(?im)^(critical|major)_issues:[ \t]*(\d{1,4})\b`)

// compliance scores the criteria that the reviewer answered for. One of which it
// cannot tell counts half.
func compliance(review *journal.Step, before flow.Steps) category {
	var passed int
	var doubts []string
	for _, c := range review.Result.Criteria {
		if c.Verdict == step.Met {
			passed++
		} else if c.Evidence != "" {
			doubts = append(doubts, "cannot tell: "+flow.Line(c.Text+": "+c.Evidence))
		}
	}
	met, evidence := 10.0, []string{"the reviewer approved without listing the criteria"}
	if answered := passed + len(doubts); answered > 0 {
		met = float64(10*passed+5*len(doubts)) / float64(answered)
		evidence = append([]string{fmt.Sprintf("the reviewer passed %d of %d criteria", passed, answered)}, doubts...)
	}
	if review.Before.Empty() && !committed(before, review.Before) {
		met, evidence = 0, []string{"no file was changed"}
	}
	return category{
		Name: "Spec Compliance", Weight: 60,
		Metrics: map[string]float64{"acceptance_criteria_met": met}, Evidence: evidence,
	}
}

// quality scores the issues that the reviewer counted and the guard's findings.
func quality(review *journal.Step) category {
	_, text := writtenReview(review)
	issues := map[string]int{}
	for _, m := range issueCount().FindAllStringSubmatch(text, -1) {
		issues[strings.ToLower(m[1])], _ = strconv.Atoi(m[2]) // it is four digits at most
	}
	findings := review.Before.Findings
	c := category{
		Name: "Code Quality", Weight: 15,
		Metrics: map[string]float64{
			"review_issues": float64(10 - 10*issues["critical"] - 3*issues["major"]),
			"tests_intact":  float64(10 - 5*len(findings)),
		},
		Evidence: []string{fmt.Sprintf("the reviewer counted %d critical and %d major issues",
			issues["critical"], issues["major"])},
	}
	for _, finding := range findings {
		c.Evidence = append(c.Evidence, finding.String())
	}
	return c
}

// coverage scores the checks on the work. Those that were red before it do not count.
func coverage(checked *journal.Step) category {
	c := category{Name: "Test Coverage", Weight: 25}
	var points, counted float64
	for _, r := range cmp.Or(checked, &journal.Step{}).Result.Checks {
		switch {
		case r.Flaky:
			points, counted, c.Evidence = points+5, counted+1, append(c.Evidence, r.Name+" is flaky")
		case r.Passed:
			points, counted, c.Evidence = points+10, counted+1, append(c.Evidence, r.Name+" passed")
		}
	}
	if counted == 0 {
		points, counted, c.Evidence = 5, 1, []string{"no check stands behind the work"}
	}
	c.Metrics = map[string]float64{"checks_passed": points / counted}
	return c
}
