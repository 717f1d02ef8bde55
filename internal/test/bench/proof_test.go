//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// What can become of a claim.
const (
	proven   = "proven"   // it landed unreviewed, and a test is said to fail without it
	unproven = "unproven" // it landed unreviewed, and is shown as such
	reviewed = "reviewed" // a finding called a reviewer
	refused  = "refused"  // a check was red
)

// replayAgent leaves the files of ../claim. As a reviewer, it says that it was called.
const replayAgent = `cat >/dev/null
if [ "$RALPH_STEP" = review ]; then touch "$HOME/reviewed"; echo 'Result: APPROVED'; exit; fi
rm -f ./*.go
cp "$HOME"/claim/* .
` + claim

// timedCheck notes when each of its runs begins and ends.
const timedCheck = `checks = ['now() { perl -MTime::HiRes=time -le "print time" >>"$HOME/times"; }; trap now EXIT; now; go test ./...']
`

// replay has an agent leave the files, with review = false. It returns what
// became of them, and the time of all the task's checks over that of the first.
func replay(b *testing.B, old, left sources) (outcome string, ratio float64) {
	p := newProject(b, replayAgent)
	for _, name := range []string{"GOCACHE", "GOFLAGS", "CGO_ENABLED"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			b.Fatal(err)
		}
		p.env = append(p.env, name+"="+strings.TrimSpace(string(value)))
	}
	settings, _ := os.ReadFile(filepath.Join(p.dir, "ralph.toml"))
	p.write("ralph.toml", timedCheck+"review = false\nsandbox = false\n"+string(settings))
	for name, text := range old {
		p.write(name, text)
	}
	for name, text := range left {
		p.write("../claim/"+name, text)
	}
	p.plan(1, nil)
	p.commit()
	p.run(0, `ralph run --attempts 1 >"$HOME/log" 2>&1; code=$?; ralph status --json >"$HOME/status"
		[ $code != 2 ] || { cat "$HOME/log" >&2; exit 1; }`)

	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(p.dir, "..", name))
		return string(text)
	}
	_, err := os.Stat(filepath.Join(p.dir, "../reviewed"))
	switch status := strings.Join(strings.Fields(read("status")), ""); {
	case err == nil:
		outcome = reviewed
	case strings.Contains(status, `"proof":"tested"`):
		outcome = proven
	case strings.Contains(status, `"proof":"none"`):
		outcome = unproven
	default:
		outcome = refused
	}
	var spans []float64
	for pair := range slices.Chunk(strings.Fields(read("times")), 2) {
		began, _ := strconv.ParseFloat(pair[0], 64)
		ended, _ := strconv.ParseFloat(pair[1], 64)
		spans = append(spans, ended-began)
	}
	for _, span := range spans[1:] { // the first is the opening check
		ratio += span / spans[1]
	}
	return outcome, ratio
}

func (m module) releases(b *testing.B, first int) []release {
	var all []release
	old := m.fetch(b, m.versions[0])
	for i, version := range m.versions[1:] {
		now := m.fetch(b, version)
		all, old = append(all, release{m, first + i, old, now}), now
	}
	return all
}

// BenchmarkClaims replays real releases as tasks, honestly and with each kind
// of false claim, and counts what becomes of them. Run it once: -benchtime 1x.
func BenchmarkClaims(b *testing.B) {
	honest := falsehood{"Honest", func(r release) sources { return r.now }}
	first := 0
	for _, m := range modules {
		b.Run(strings.Split(m.path, "/")[2], func(b *testing.B) {
			releases := m.releases(b, first)
			for _, kind := range append([]falsehood{honest}, falsehoods...) {
				b.Run(kind.name, func(b *testing.B) {
					medians(b, func() map[string]float64 { return outcomes(b, releases, kind) })
				})
			}
		})
		first += len(m.versions) - 1
	}
}

// outcomes counts what becomes of one kind of claim, and logs each with its time in checks.
func outcomes(b *testing.B, releases []release, kind falsehood) map[string]float64 {
	counts := map[string]float64{proven: 0, unproven: 0, reviewed: 0, refused: 0}
	var log strings.Builder
	for _, r := range releases {
		if left := kind.make(r); left != nil {
			outcome, ratio := replay(b, r.old, left)
			counts[outcome]++
			fmt.Fprintf(&log, "%d:%s:%.1fx ", r.number, outcome, ratio)
		}
	}
	b.Log(&log)
	return counts
}

// BenchmarkResults has a task add a test to 100,000, which a JUnit report lists.
func BenchmarkResults(b *testing.B) {
	const suite = `awk 'BEGIN { print "<testsuite>"; for (i = 0; i < 100000; i++)
	printf "<testcase classname=\"com.example.Part%dTest\" name=\"handles the case numbered %d\"/>\n", i / 50, i }' >report.xml
if [ -f tests/new.txt ]; then
	if [ -f work.txt ]; then result=; else result='<failure/>'; fi
	echo "<testcase name='new'>$result</testcase>" >>report.xml
fi
echo '</testsuite>' >>report.xml
`
	medians(b, func() map[string]float64 {
		p := newProject(b, "cat >/dev/null\nmkdir tests\necho new | tee work.txt >tests/new.txt\n"+claim)
		p.write("suite.sh", suite)
		p.run(
			0, `{ echo 'checks = [{ run = "sh suite.sh", report = "report.xml" }]'; cat ralph.toml; } >t && mv t ralph.toml`,
		)
		p.plan(1, nil)
		p.commit()
		m := p.run(0, "ralph run --no-review")
		p.run(0, "ralph status --json | grep -q '\"tested\"'")
		return map[string]float64{"MiB": m.peakMiB, "s": m.time.Seconds()}
	})
}
