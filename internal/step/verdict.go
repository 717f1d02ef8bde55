package step

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Verdict is a reviewer's decision.
type Verdict string

// The verdicts. A missing one is never approval.
const (
	NoVerdict    Verdict = ""
	Approved     Verdict = "APPROVED"
	NeedsChanges Verdict = "NEEDS_CHANGES"
)

// VerdictIn returns the verdict that some texts give together. Only a line
// "Result: APPROVED" approves, and only a plain refusal of the whole outweighs
// that line, since a review also quotes results and statuses of other things.
func VerdictIn(texts ...string) Verdict {
	var all []ruling
	for _, text := range texts {
		all = append(all, rulingsIn(text, false)...)
	}
	return weigh(all)
}

// VerdictInReport is VerdictIn for a message and a report which may approve in
// any usual form, such as "review_status: PASSED".
func VerdictInReport(message, report string) Verdict {
	return weigh(append(rulingsIn(message, false), rulingsIn(report, true)...))
}

// ruling is a line that passes judgement. It has no verdict if its words are unknown.
type ruling struct {
	verdict Verdict
	// firm is unset for a line that may be about something else, as "Status: draft" is.
	firm bool
	// plain is set for a line that says nothing but a verdict on the whole.
	plain bool
}

// weigh lets any refusal win, and approves only if all of the firmest rulings do.
// Beside a plain approval, only plain rulings count.
func weigh(all []ruling) Verdict {
	if slices.Contains(all, ruling{Approved, true, true}) {
		all = slices.DeleteFunc(all, func(r ruling) bool { return !r.plain })
	}
	has := func(v Verdict, firm bool) bool {
		return slices.ContainsFunc(all, func(r ruling) bool { return r.verdict == v && r.firm == firm })
	}
	switch {
	case has(NeedsChanges, true):
		return NeedsChanges
	case has(NoVerdict, true):
		return NoVerdict
	case has(Approved, true), has(Approved, false) && !has(NoVerdict, false):
		return Approved
	default:
		return NoVerdict
	}
}

// verdictWords holds the patterns of a review.
type verdictWords struct {
	// asked is the line that prompts ask for, and label any line with a
	// verdict's label. Neither matches a quotation.
	asked, label *regexp.Regexp
	// summary is the heading of a section on the whole, and rule the line below
	// the head of a table.
	summary, rule *regexp.Regexp
	// approves and refuses read a value; ends and hedges, what follows an approval.
	approves, refuses, ends, hedges *regexp.Regexp
}

var words = sync.OnceValue(func() verdictWords {
	const (
		whole  = `(?:review|overall|final|qa)[_ ](?:review[_ ])?(?:status|result|verdict|decision|outcome)|评审状态|审查状态`
		judges = `verdict|decision`
		others = `result|status|outcome|assessment|recommendation|conclusion|状态|结论`
		// ends is what may follow a verdict's word: nothing, or a remark that is set apart.
		ends = "[*_`\"' ]*(?:$|-[^\\pL]|[^\\pL\\pN*_`\"' -])"
	)
	return verdictWords{
		asked: regexp.MustCompile(
			"(?i)^[ #*_`✅-]*Result[*_`]*:[" + ornament + "]*(?:(APPROVED)|NEEDS[_ ]CHANGES)[" + ornament + "]*$",
		),
		label: regexp.MustCompile(
			`(?i)^[^\pL>"]*(?:(` + whole + `)|(` + judges + `)|(` + others + "))[*_` \\t]*(?:[:：|]|$)(.*)",
		),
		summary: regexp.MustCompile(
			`(?i)^[^\pL]*(?:(?:review|overall|final|executive) )?(?:summary|` + judges + `|` + others + `)[^\pL]*$`,
		),
		rule:     regexp.MustCompile(`^\|[-:| ]+$`),
		approves: regexp.MustCompile(`(?i)^(?:(approved?)|pass(?:ed)?|accepted|lgtm|looks good|ok|通过)([^\pL\pN].*)?$`),
		refuses: regexp.MustCompile(
			`(?i)^[^\pL\pN]*(?:(?:(?:do |can)?not|don't|can't)[_ ](?:be |yet )?(?:approve|accept|merge|ready|pass)|` +
				`(?:needs?|requires?|request(?:ed|s|ing)?)[_ -](?:change|fix|work|revision)|changes[_ -](?:requested|` +
				`required|needed)|不通过|未通过|` +
				`(?:(fail(?:ed)?|partial)|reject(?:ed)?|blocked|incomplete|escalated?)` + ends + `)`,
		),
		ends: regexp.MustCompile("^" + ends),
		hedges: regexp.MustCompile(
			`(?i)[?❌]|(?:[|/]|\bor\b)[^\pL\pN]*(?:need|fail|reject|partial|change)|\b(?:if|once|unless|until|pending|` +
				`provided|except|but|not)\b`,
		),
	}
})

// ornament is what may surround an approval. A strike-through, a cross or an
// empty box may not.
const ornament = " \t*_`\"'.!✅✔✓☑🟢🎉👍\ufe0f"

// rulingsIn returns the rulings of a text on the work as a whole: a label and its
// value on one line, in a table's row, or as a heading and the line below. With
// lenient set, any of them may approve.
func rulingsIn(text string, lenient bool) (all []ruling) {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	lines = append(lines, "")
	titled, inPart, fenced := false, false, false
	for i, line := range lines[:len(lines)-1] {
		if strings.HasPrefix(line, "```") && strings.Count(line, "```") == 1 {
			fenced = !fenced
		}
		if line[0] == '#' && !fenced {
			title := !titled && (!strings.HasPrefix(line, "##") || strings.Contains(strings.ToLower(line), "review"))
			summary := words().summary.MatchString(line) && (!inPart || !strings.HasPrefix(line, "###"))
			titled, inPart = true, !title && !summary
		}
		if r, ok := rulingOf(line, lines[i+1], inPart || fenced, lenient); ok {
			r.plain = r.plain && (!fenced || words().asked.MatchString(line))
			all = append(all, r)
		}
	}
	return all
}

// rulingOf reads a line. In a part of the review, such as the section on one
// criterion, "passed" and "failed" are about that part.
func rulingOf(line, next string, inPart, lenient bool) (_ ruling, counts bool) {
	w := words()
	if m := w.asked.FindStringSubmatch(line); m != nil && m[1] != "" {
		return ruling{Approved, true, true}, true
	} else if m != nil {
		return ruling{NeedsChanges, true, true}, true
	}
	m := w.label.FindStringSubmatch(line)
	if m == nil {
		return ruling{}, false
	}
	whole, judges, result, value := m[1] != "", m[1]+m[2] != "", strings.EqualFold(m[3], "result"), m[4]
	if line[0] == '|' {
		value, _, _ = strings.Cut(value, "|")
	}
	below := strings.Trim(value, " \t*_`") == ""
	if below {
		if w.label.MatchString(next) {
			return ruling{}, false
		}
		value = strings.TrimPrefix(next, "- ")
	}
	value = strings.Trim(value, ornament)
	// A sentence, a count and the head of a table are not a verdict's word.
	word := len(strings.Fields(value)) <= 3 && !strings.ContainsAny(value, "0123456789") && !w.rule.MatchString(next)
	switch approval, refusal := w.approves.FindStringSubmatch(value), w.refuses.FindStringSubmatch(value); {
	case refusal != nil:
		return ruling{NeedsChanges, true, judges && (word || whole)}, judges || !inPart || result && refusal[1] == ""
	case approval != nil && !w.hedges.MatchString(approval[2]):
		bare := w.ends.MatchString(approval[2]) // "approved with" may name a condition
		return ruling{Approved, judges, false}, lenient && bare && (whole || !inPart || judges && approval[1] != "")
	default:
		return ruling{NoVerdict, word && !below && (judges || result), false}, judges || !inPart && !below
	}
}
