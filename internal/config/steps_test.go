package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ralph/internal/agent"
)

func applied(files ...string) (*Config, error) {
	var c Config
	for _, file := range files {
		if err := c.apply("ralph.toml", []byte(file)); err != nil {
			return nil, err
		}
	}
	return &c, nil
}

const staffed = `
agent = "claude"
model = "sonnet-x"
effort = "low"
fallback = ["gemini"]
steps.review = { agent = "codex", model = "gpt-big", effort = "HIGH" }
steps.design = { agent = "codex" }
steps.implement = { model = "haiku-x" }
last_attempt = { model = "opus-x", effort = "max" }
`

func TestChoose(t *testing.T) {
	for name, tt := range map[string]struct {
		more string
		wish Wish
		want Choice
	}{
		"no table":              {"", Wish{Step: "sync", Model: "opus"}, Choice{"claude", "sonnet-x", "low"}},
		"a whole table":         {"", Wish{Step: "review", Model: "opus"}, Choice{"codex", "gpt-big", "high"}},
		"another agent":         {"", Wish{Step: "design", Model: "opus"}, Choice{"codex", "opus", "low"}},
		"another model":         {"", Wish{Step: "implement"}, Choice{"claude", "haiku-x", "low"}},
		"a task's own agent":    {"", Wish{Step: "implement", Agent: "qwen"}, Choice{"qwen", "", "low"}},
		"the last attempt":      {"", Wish{Step: "implement", LastAttempt: true}, Choice{"claude", "opus-x", "max"}},
		"its own agent at last": {"", Wish{Step: "fix", Agent: "qwen", LastAttempt: true}, Choice{"qwen", "", "max"}},
		"another agent at last": {
			`last_attempt = { agent = "codex", model = "gpt-big" }`,
			Wish{Step: "implement", Agent: "qwen", LastAttempt: true},
			Choice{"codex", "gpt-big", "max"},
		},
		"the reviewer": {`reviewer = "amp"`, Wish{Step: "review", Agent: "amp"}, Choice{"amp", "", "high"}},
		"a later file": {`steps.Review.agent = "amp"`, Wish{Step: "review"}, Choice{"amp", "", "high"}},
	} {
		c, err := applied(staffed, tt.more)
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Choose(tt.wish); got != tt.want {
			t.Errorf("%s: got %v, want %v", name, got, tt.want)
		}
	}
}

func TestChoicesGiveNoAgentAnothersModel(t *testing.T) {
	c, err := applied(staffed)
	if err != nil {
		t.Fatal(err)
	}
	models := map[string]map[string]bool{"claude": {}, "codex": {}, "gemini": {}}
	for _, choice := range c.Choices() {
		models[choice.Agent][choice.Model] = true
	}
	want := map[string]map[string]bool{
		"claude": {"sonnet-x": true, "haiku-x": true, "opus-x": true},
		"codex":  {"": true, "gpt-big": true},
		"gemini": {"": true},
	}
	if diff := cmp.Diff(want, models); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPrices(t *testing.T) {
	c, err := applied(`agents.codex.prices."gpt-5.5" = { input = 1.25, output = 10, cache_read = 0 }`)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]agent.Price{"gpt-5.5": {Input: 1.25, Output: 10, CacheRead: new(0.0)}}
	if diff := cmp.Diff(want, c.Agents["codex"].Prices); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMistakesInStepsAndPrices(t *testing.T) {
	for file, want := range map[string]string{
		"[steps.reviews]\nmodel = 'x'":                          "ralph.toml:1: steps.reviews: \"reviews\" is not a choice",
		"[steps.review]\neffort = 'hard'":                       "ralph.toml:2: steps.review.effort: \"hard\" is not a choice",
		"[steps.review]\nmodels = 'x'":                          `did you mean "model"`,
		"steps.review = 'opus'":                                 "it must be a table",
		"[agents.a.prices]\ninput = 1\noutput = 2":              "prices.default = {",
		"[agents.a.prices.gpt-5.5]\ninput = 1\noutput = 2":      "name in quotes",
		"agents.a.prices.default = { input = -1, output = 2 }":  "-1 is not a price",
		"agents.a.prices.default = { input = nan, output = 2 }": "NaN is not a price",
	} {
		if _, err := applied(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}
