package agent

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"ralph/internal/lazy"
)

func aiderProfile() profile {
	return profile{
		name:   "aider",
		format: "aider",
		command: command{
			"aider", "--yes-always", "--no-auto-commits", "--no-dirty-commits", "--no-gitignore",
			"--no-pretty", "--no-fancy-input",
			// With --yes-always, each of these would open a browser, fetch a page or install something.
			"--no-check-update", "--no-show-release-notes", "--no-show-model-warnings", "--no-detect-urls",
			"--no-analytics",
			"--model", modelPlaceholder, "--reasoning-effort", effortPlaceholder, "--message-file", promptPlaceholder,
		},
		replaceable: true,
		efforts:     []Effort{Low, Medium, High},
		notices:     []string{"aider edits files and runs no commands; only Ralph's checks test its work"},
		install:     "install it as aider.chat describes",
		login:       "set a valid key for the provider of aider's model",
		state:       inFolder("", ".aider"),
		prepare:     prepareAider,
	}
}

// prepareAider keeps Aider's own files out of the work.
func prepareAider(l *launch, req Request) error {
	for _, name := range []string{"chat-history-file", "input-history-file"} {
		path, err := l.path(name)
		if err != nil {
			return err
		}
		l.args = append(l.args, "--"+name, path)
	}
	// No option moves this cache.
	cache := filepath.Join(req.Dir, ".aider.tags.cache.v4")
	if _, err := os.Lstat(cache); err != nil {
		l.after = func(*Result) { _ = os.RemoveAll(cache) }
	}
	return nil
}

var (
	aiderError  = lazy.Compile(`^(litellm\.\w+: |Model \S+ has hit a token limit!)`)
	aiderTokens = lazy.Compile(`([\d.]+)(k?) (sent|cache write|cache hit|received)`)
	aiderCost   = lazy.Compile(`^(Tokens: .*)?Cost: \$[\d.]+ message, \$([\d.]+) session\.$`)
)

// aiderDecoder reads plain text. Aider applies its edits after the reply that
// holds the claim, so only its exit ends the turn. It exits 0 after an error too.
type aiderDecoder struct{}

func (aiderDecoder) decode(t *transcript, data []byte) {
	line := strings.TrimSpace(string(data))
	cost := aiderCost().FindStringSubmatch(line)
	if cost != nil {
		dollars, _ := strconv.ParseFloat(cost[2], 64)
		t.usage.CostUSD = &dollars
	}
	switch {
	case aiderError().MatchString(line):
		t.failUnlessResumed(classify(line, 0, time.Now()))
	case strings.HasPrefix(line, "Tokens: "): // follows each reply
		t.usage = t.usage.Add(aiderUsage(line))
		t.active()
		t.mayEnd = true
	case cost == nil:
		t.sayLine(string(data))
	}
}

// aiderUsage reads "Tokens: 2.3k sent, 1.1k cache hit, 45 received."
func aiderUsage(line string) Usage {
	counts := map[string]int64{}
	for _, m := range aiderTokens().FindAllStringSubmatch(line, -1) {
		n, _ := strconv.ParseFloat(m[1], 64)
		if m[2] == "k" {
			n *= 1000
		}
		counts[m[3]] = int64(n + 0.5)
	}
	return Usage{
		Input: counts["sent"], CacheRead: counts["cache hit"],
		CacheWrite: counts["cache write"], Output: counts["received"],
	}.lessCache()
}
