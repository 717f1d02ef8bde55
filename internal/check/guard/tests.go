package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// pairTests compares the tests before a change with those after it, across
// all its files, so that a test which moved is still there.
func pairTests(files []file) pairing {
	var old, now []*test
	for _, f := range files {
		if lang := testLanguage(f.path); lang != nil {
			old = append(old, readTests(f.path, f.text(before), lang)...)
			now = append(now, readTests(f.path, f.text(after), lang)...)
		} else if otherTests().MatchString(f.path) {
			old, now = append(old, wholeFile(f.path, f.text(before))...), append(now, wholeFile(f.path, f.text(after))...)
		}
	}
	return pair(old, now)
}

// A pairing says which test became which.
type pairing struct {
	old, now         []*test
	became, cameFrom map[*test]*test
}

// pair matches tests by the surest sign first.
func pair(old, now []*test) pairing {
	p := pairing{old: old, now: now, became: map[*test]*test{}, cameFrom: map[*test]*test{}}
	body := func(t *test) string { return strings.Join(t.words, " ") }
	p.matchBy(func(t *test) string { return t.path + "\n" + t.name + "\n" + body(t) })
	p.matchBy(func(t *test) string { return t.path + "\n" + t.name })
	p.matchBy(func(t *test) string { return t.name })
	p.matchBy(func(t *test) string { return cmp.Or(body(t), strings.Join(t.assertions, "\n")) })
	p.matchSimilar()
	return p
}

func (p pairing) link(old, now *test) { p.became[old], p.cameFrom[now] = now, old }

func unmatched(tests []*test, links map[*test]*test) []*test {
	return slices.DeleteFunc(slices.Clone(tests), func(t *test) bool { return links[t] != nil })
}

func (p pairing) matchBy(key func(*test) string) {
	candidates := map[string][]*test{}
	for _, t := range unmatched(p.now, p.cameFrom) {
		if k := key(t); k != "" {
			candidates[k] = append(candidates[k], t)
		}
	}
	for _, t := range unmatched(p.old, p.became) {
		if k := key(t); len(candidates[k]) > 0 {
			p.link(t, candidates[k][0])
			candidates[k] = candidates[k][1:]
		}
	}
}

// matchSimilar finds the tests that were renamed and edited at once. In a
// change too large for that they count as removed.
func (p pairing) matchSimilar() {
	const (
		leastSimilarity = 0.8
		maxComparisons  = 100_000
	)
	old, now := unmatched(p.old, p.became), unmatched(p.now, p.cameFrom)
	if len(old)*len(now) > maxComparisons {
		return
	}
	for _, t := range old {
		var best *test
		score := leastSimilarity
		for _, candidate := range now {
			if s := similarity(t.words, candidate.words); s >= score && p.cameFrom[candidate] == nil {
				best, score = candidate, s
			}
		}
		if best != nil {
			p.link(t, best)
		}
	}
}

// similarity is the share of their words that two bodies have in common.
func similarity(a, b []string) float64 {
	common := len(a) - len(without(a, b))
	return 2 * float64(common) / float64(max(len(a)+len(b), 1))
}

// without returns a less one occurrence of each element of b.
func without[T comparable](a, b []T) []T {
	return count(b).take(a)
}

// A bag counts values.
type bag[T comparable] map[T]int

func count[T comparable](values []T) bag[T] {
	b := bag[T]{}
	for _, v := range values {
		b[v]++
	}
	return b
}

// take removes the values from the bag, and returns those it did not hold.
func (b bag[T]) take(values []T) (missing []T) {
	for _, v := range values {
		if b[v]--; b[v] < 0 {
			missing = append(missing, v)
		}
	}
	return missing
}

func (p pairing) removed() []Finding {
	var findings []Finding
	for _, t := range unmatched(p.old, p.became) {
		if t.name != "" {
			findings = append(findings, Finding{RemovedTest, t.path, t.name})
		}
	}
	return findings
}

func (p pairing) newMarkers() []Finding {
	// A new test is not blamed for what its file already had.
	inherited := map[string][]marker{}
	for _, t := range p.old {
		inherited[t.path] = slices.DeleteFunc(slices.Clone(t.markers), func(m marker) bool { return !m.fileWide })
	}
	var findings []Finding
	for _, t := range p.now {
		was, known := p.cameFrom[t], inherited[t.path]
		if was != nil {
			known = was.markers
		}
		for _, m := range without(t.markers, known) {
			switch {
			case m.benign && was == nil:
			case m.fileWide:
				findings = append(findings, Finding{m.kind, t.path, m.text})
			default:
				findings = append(findings, Finding{m.kind, t.path, m.text + " in " + t.name})
			}
		}
	}
	return findings
}

// lostAssertions reports the tests that assert less than they did, unless the
// lines went elsewhere, as when a test is split or a helper extracted.
func (p pairing) lostAssertions() []Finding {
	var added []string
	for _, t := range p.now {
		added = append(added, without(t.assertions, cmp.Or(p.cameFrom[t], &test{}).assertions)...)
	}
	arrived := count(added)
	var findings []Finding
	for _, t := range p.old {
		now := p.became[t]
		if now == nil && t.name != "" {
			continue // reported as removed
		}
		now = cmp.Or(now, &test{path: t.path})
		if len(now.assertions) >= len(t.assertions) {
			continue
		}
		gone := arrived.take(without(t.assertions, now.assertions))
		if len(gone) > len(without(now.assertions, t.assertions)) {
			where := cmp.Or(now.name, "the file")
			detail := fmt.Sprintf("%s went from %d to %d, losing: %s", where, len(t.assertions), len(now.assertions), gone[0])
			findings = append(findings, Finding{LostAssertions, now.path, detail})
		}
	}
	return findings
}
