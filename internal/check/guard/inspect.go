package guard

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/check"
)

// NeedsContext reports whether [Inspect] wants a changed file's whole content
// in the diff. Only then can it tell which test, target or section a changed
// line belongs to, and whether it stands in a comment.
func NeedsContext(name string) bool {
	return testLanguage(name) != nil || isMakefile(name) || path.Base(name) == "package.json" || isShellScript(name) ||
		slices.ContainsFunc(configs(), func(c config) bool { return c.name.MatchString(name) })
}

// Inspect returns, ordered by path, the places where a change weakens the tests
// or alters what one of the checks does. diff is git's unified diff, made with
// --no-renames and with the context that [NeedsContext] asks for. read may be
// nil, and the checks are then followed only through the files of the diff.
func Inspect(diff string, checks []check.Check, read Reader) []Finding {
	files := parse(diff)
	b := base{texts: map[string]string{}}
	if slices.ContainsFunc(files, func(f file) bool { return !f.created }) {
		b.read = read // else no script has changed, wherever the checks lead
	}
	tests := pairTests(files)
	findings := slices.Concat(
		tests.removed(), tests.newMarkers(), tests.lostAssertions(), tests.rewrittenInline(),
		inspectSnapshots(files), inspectSpecialCases(files, b), inspectHooks(files),
	)
	for _, c := range checks {
		findings = append(findings, inspectCheck(files, b, c)...)
	}
	return Condense(findings)
}

// Condense orders findings by path, drops repeats and bounds what is said of
// one kind in one file, so that a deleted suite does not fill a reviewer's prompt.
func Condense(findings []Finding) []Finding {
	const maxAlike, maxDetail = 8, 240
	sorted := slices.SortedStableFunc(slices.Values(findings), func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind))
	})
	var all []Finding
	seen := map[Finding]bool{}
	for len(sorted) > 0 {
		first, alike := sorted[0], 0
		for ; len(sorted) > 0 && sorted[0].Path == first.Path && sorted[0].Kind == first.Kind; sorted = sorted[1:] {
			f := sorted[0]
			if seen[f] {
				continue
			}
			seen[f] = true
			if f.Detail = squeeze(f.Detail); len(f.Detail) > maxDetail {
				f.Detail = strings.ToValidUTF8(f.Detail[:maxDetail], "") + "..."
			}
			if alike++; alike <= maxAlike {
				all = append(all, f)
			}
		}
		if alike > maxAlike {
			all = append(all, Finding{first.Kind, first.Path, fmt.Sprintf("and %d more", alike-maxAlike)})
		}
	}
	return all
}
