package step

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Criterion is a reviewer's answer for one thing that a task asks.
type Criterion struct {
	Text    string `json:"text"`
	Verdict Answer `json:"verdict"`
	// Evidence is what the reviewer went by, in its own words.
	Evidence string `json:"evidence"`
}

// Answer says whether a criterion holds.
type Answer string

// The answers. A criterion that the reviewer passes over is Unknown.
const (
	Met     Answer = "met"
	NotMet  Answer = "not_met"
	Unknown Answer = "unknown"
)

// Words returns the answer as people read it.
func (a Answer) Words() string { return strings.ReplaceAll(string(a), "_", " ") }

// Bounds on what is kept of a review.
const (
	maxEvidence = 500 // characters
	// maxUnlisted counts the unmet criteria that a reviewer adds to the task's.
	maxUnlisted = 20
)

// CriteriaIn returns what the texts of one review say of each of the criteria,
// in their order. Where answers differ the worst counts. Something that is not
// met and is none of the criteria is added at the end, so that no such answer is lost.
func CriteriaIn(criteria []string, texts ...string) []Criterion {
	all := make([]Criterion, len(criteria))
	for i, text := range criteria {
		all[i].Text = text
	}
	for _, text := range texts {
		for _, a := range answersIn(text, criteria) {
			switch {
			case a.index >= 0:
				all[a.index].take(a.Criterion)
			case a.Verdict == NotMet && len(all) < len(criteria)+maxUnlisted && !slices.Contains(all, a.Criterion):
				all = append(all, a.Criterion)
			}
		}
	}
	for i := range all {
		if all[i].Verdict == "" {
			all[i].Verdict = Unknown
		}
	}
	return all
}

// take folds in one more answer for the criterion.
func (c *Criterion) take(other Criterion) {
	gravity := []Answer{"", Met, Unknown, NotMet}
	worse := slices.Index(gravity, other.Verdict) > slices.Index(gravity, c.Verdict)
	if worse || other.Verdict == c.Verdict && c.Evidence == "" {
		c.Verdict, c.Evidence = other.Verdict, other.Evidence
	}
}

// answer is a line that answers for a criterion. Its index is -1 if it names none.
type answer struct {
	Criterion
	index int
}

// answerWords holds the patterns of an answer.
type answerWords struct {
	// margin is what may open a line, and number a criterion's place in the list.
	margin, number *regexp.Regexp
	// verdict has a group for the words of each answer: not met, met, unknown.
	verdict *regexp.Regexp
	// loose matches the words that are as often said of a test or a check.
	loose *regexp.Regexp
	// runner matches a test runner's own line, and nothing an empty list.
	runner, nothing *regexp.Regexp
}

var answerPatterns = sync.OnceValue(func() answerWords {
	return answerWords{
		margin: regexp.MustCompile(`^(?:[^\pL\pN\[(` + "`" + `]|\[[ xX]\])+`),
		number: regexp.MustCompile(`(?i)^(?:(?:criterion|ac|c)[ #-]*(\d{1,4})\b|[\[(]?(\d{1,4}) ?(?:[.:]\s|[)\]|]))`),
		verdict: regexp.MustCompile(`(?i)\b(?:(not[ _-](?:fully |yet )?(?:met|satisfied)|unmet|` +
			`part(?:ial)?ly met|fail(?:ed)?)|` +
			`(met|satisfied|pass(?:ed)?)|(can(?:not|['’]t)[ _](?:tell|verify)|unknown|unclear))\b`),
		loose:   regexp.MustCompile(`(?i)^(?:pass|fail|unknown|unclear)`),
		runner:  regexp.MustCompile(`^(?:--- |(?:PASS|FAIL|FAILED)(?:\t|$| +\S+(?:::|\.test\.|\.spec\.)))`),
		nothing: regexp.MustCompile(`(?i)^[^\pL\pN]*(?:none|nothing|n/a|0)[^\pL\pN]*$`),
	}
})

// separators set an answer's words apart from the rest of its line.
const separators = ":|—–-→()[].,;=✅❌✔✓✗✘❓⚠\ufe0f"

// answersIn returns the answers in a text. If none says which criterion it is
// for, and there is one for each, they are taken to be in order.
func answersIn(text string, criteria []string) []answer {
	var all []answer
	lines := append(ownLines(text), "")
	heading := -1 // the criterion that the line above names without answering
	for i, line := range lines[:len(lines)-1] {
		a, ok := answerOf(line, criteria)
		if !ok {
			heading = a.index
			continue
		}
		if a.index < 0 {
			a.index = heading
		}
		if heading = -1; a.Evidence == "" {
			a.Evidence = evidenceBelow(lines[i+1], criteria)
		}
		if a.index >= 0 || !answerPatterns().nothing.MatchString(a.Evidence) {
			all = append(all, a)
		}
	}
	if len(all) == len(criteria) && !slices.ContainsFunc(all, func(a answer) bool { return a.index >= 0 }) {
		for i := range all {
			all[i].index = i
		}
	}
	return all
}

// evidenceBelow returns the line below a bare answer, unless that is about something else.
func evidenceBelow(line string, criteria []string) string {
	a, answers := answerOf(line, criteria)
	if answers || a.index >= 0 || strings.HasPrefix(line, "#") || words().label.MatchString(line) {
		return ""
	}
	return clipped(answerPatterns().margin.ReplaceAllString(line, ""))
}

// answerOf reads a line such as "2. not met: why", "PASS criterion" or
// "criterion: met (how)". A line that only names a criterion has just an index.
func answerOf(line string, criteria []string) (a answer, ok bool) {
	p := answerPatterns()
	if p.runner.MatchString(line) {
		return answer{index: -1}, false
	}
	line = p.margin.ReplaceAllString(strings.ReplaceAll(line, "**", ""), "")
	rest, index := cutCriterion(line, criteria)
	for _, m := range p.verdict.FindAllStringSubmatchIndex(rest, -1) {
		before, word, after := strings.Trim(rest[:m[0]], " *_`"), rest[m[0]:m[1]], strings.TrimLeft(rest[m[1]:], " *_`")
		opens := strings.Trim(before, separators+" ") == ""
		after, named := cutCriterion(strings.TrimLeft(after, separators+" "), criteria)
		capitals := word == strings.ToUpper(word)
		apart := endsApart(before) && (startsApart(rest[m[1]:]) || opens && (named >= 0 || capitals))
		// After other words, "failed" is more likely to tell of something that the reviewer tried.
		aside := !opens && p.loose.MatchString(word) && (index < 0 || !capitals)
		if !apart || aside {
			continue
		}
		if index < 0 && opens {
			index = named
		}
		a = answer{Criterion{Text: clipped(line), Verdict: Unknown, Evidence: clipped(after)}, index}
		if m[2] >= 0 {
			a.Verdict = NotMet
		} else if m[4] >= 0 {
			a.Verdict = Met
		}
		return a, true
	}
	return answer{index: index}, false
}

func startsApart(text string) bool {
	text = strings.TrimLeft(text, "*_`")
	if strings.HasPrefix(text, "-") { // as in "fail-safe"
		return false
	}
	text = strings.TrimLeft(text, " ")
	return text == "" || strings.TrimLeft(text, separators) != text
}

func endsApart(text string) bool {
	return text == "" || strings.TrimRight(text, separators) != text && !strings.HasSuffix(text, ",")
}

// cutCriterion takes from the start of a line the number or the words that name
// a criterion, and returns its index or -1. The words outweigh the number.
func cutCriterion(line string, criteria []string) (rest string, index int) {
	rest, index = line, -1
	if m := answerPatterns().number.FindStringSubmatch(line); m != nil {
		rest = line[len(m[0]):]
		if n, _ := strconv.Atoi(m[1] + m[2]); 1 <= n && n <= len(criteria) { // it is four digits at most
			index = n - 1
		}
	}
	text, longest := strings.TrimLeft(rest, ` :|.*_"“`), 0
	for i, criterion := range criteria {
		criterion = strings.TrimRight(criterion, ". ")
		n := len(criterion)
		if n > longest && n <= len(text) && strings.EqualFold(text[:n], criterion) &&
			startsApart(strings.TrimLeft(text[n:], `"”`)) {
			rest, index, longest = strings.TrimLeft(text[n:], `"”`), i, n
		}
	}
	return rest, index
}

// clipped returns evidence as one bounded line, without what set it apart.
func clipped(text string) string {
	text = strings.TrimRight(strings.TrimLeft(text, " :|—–-→.,;"), " |")
	if strings.Count(text, ")") > strings.Count(text, "(") {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "."), ")")
	}
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > maxEvidence {
		return string(line[:maxEvidence-1]) + "…"
	}
	return string(line)
}
