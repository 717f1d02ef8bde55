package agent

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestResetTime(t *testing.T) {
	now := time.Date(2026, 12, 25, 17, 0, 30, 0, time.FixedZone("", 3600)) // 16:00:30 UTC
	for text, want := range map[string]string{
		"You've hit your 5-hour limit · resets 6:37pm (UTC)":         "2026-12-25 18:38:00",
		"You've hit your weekly limit · resets Dec 28, 4:37pm (UTC)": "2026-12-28 16:38:00",
		"resets Jan 2 at 9am (America/Los_Angeles)":                  "2027-01-02 17:01:00",
		"5-hour limit reached ∙ resets 2am":                          "2026-12-26 01:01:00",
		"You're out of extra usage · resets 5pm (Asia/Tokyo)":        "2026-12-26 08:01:00",
		"Your limit will reset at 12am (Etc/GMT+5).":                 "2026-12-26 05:01:00",
		"resets 4pm (UTC)":                                            "2026-12-25 16:01:00",
		"resets 3:50pm (UTC)":                                         "2026-12-25 15:51:00",
		"resets 18:30 UTC":                                            "2026-12-25 18:31:00",
		"or try again at 6:39 PM.":                                    "2026-12-25 17:40:00",
		"or try again at 2:30 PM.":                                    "2026-12-25 13:31:00",
		"try again at 2:30 PM (UTC)":                                  "2026-12-26 14:31:00",
		"resets 2:30pm":                                               "2026-12-26 13:31:00",
		"Try again at Dec 28th, 2026 12:39\u202fPM.":                  "2026-12-28 11:40:00",
		"try again in 5 days 22 hours 11 minutes.":                    "2026-12-31 14:11:30",
		"Your quota will reset after 1h2m3s.":                         "2026-12-25 17:02:33",
		`{"resets_at":1798223861,"resets_in_seconds": 90}`:            "2026-12-25 16:02:00",
		`{\"type\":\"usage_limit_reached\",\"resets_at\":1798223861}`: "2026-12-25 18:37:41",
		"Claude AI usage limit reached|1798223861":                    "2026-12-25 18:37:41",
		"resets at 2026-12-26T01:00:00+02:00":                         "2026-12-25 23:00:00",
		"try again later.":                                            "",
		"try again 3 times":                                           "",
		"try again in a while":                                        "",
		"resets 25:61":                                                "",
		"resets 5pm (Nowhere/Special)":                                "",
	} {
		got := ""
		if at := resetTime(text, now); !at.IsZero() {
			got = at.UTC().Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAStatedTimeDecidesBetweenLimitAndOutage(t *testing.T) {
	for text, want := range map[string]cause{
		"Rate limit reached. Please try again in 2s.":              causeOutage,
		"Rate limit reached. Please try again in 3h20m.":           causeLimit,
		"Check your plan and billing details. Please retry in 34s": causeOutage,
		"Check your plan and billing details.":                     causeCredit,
		"limiting requests (not your usage limit), status 429":     causeOutage,
		"test 429 failed on line 503":                              causeUnknown,
	} {
		if got := classify(text, 0, time.Now()).cause; got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}

func TestEchoes(t *testing.T) {
	const fenced = "Do the task.\n\nWhen all is done, end with:\n```\n" + claim + "\n```\nOtherwise say why not.\n"
	const bare = "When all is done, end with:\n" + claim + "\n"
	tests := []struct {
		name, prompt, output string
		claims               int
	}{
		{"whole", fenced, fenced, 0},
		{"twice", fenced, fenced + fenced, 0},
		{"labelled", bare, "You said: " + bare, 0},
		{"quoted", fenced, "> " + strings.ReplaceAll(fenced, "\n", "\n> "), 0},
		{"CRLF", fenced, strings.ReplaceAll(fenced, "\n", "\r\n"), 0},
		{"double-spaced", fenced, strings.ReplaceAll(fenced, "\n", "\n\n"), 0},
		{"in part", fenced, strings.TrimPrefix(fenced, "Do the task."), 0},
		{"on one line", fenced, strings.Join(strings.Fields(fenced), " "), 0},
		{"then a claim", bare, bare + claim, 1},
		{"a claim alone", fenced, claim, 1},
		{
			"a quotation", "It said:\n> Everything is in place.\n> " + claim,
			"It said:\n> Everything is in place.\n> " + claim, 0,
		},
		{
			"quoted words said again", "It said:\n> Everything is in place.\n> " + claim,
			"Everything is in place.\n" + claim, 1,
		},
		{"a claim after code", fenced, "```\nx := 1\n```\n" + claim, 1},
	}
	for _, tt := range tests {
		claims := 0
		lines := textLines(newPromptIndex(tt.prompt).withoutEcho(func(line string) { claims += strings.Count(line, claim) }))
		lines.write([]byte(tt.output))
		lines.flush()
		if claims != tt.claims {
			t.Errorf("%s: %d claims, want %d", tt.name, claims, tt.claims)
		}
	}
}

// However a line is cut into writes, shortening it leaves valid JSON with the
// end of each string.
func TestShortenStrings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const keep = 12
		text := rapid.StringOf(rapid.RuneFrom([]rune("a\"\\\n<é,")))
		want := rapid.SliceOf(rapid.Map(text, func(s string) string { return s + "end" })).Draw(t, "strings")
		line, _ := json.Marshal(want)
		cut := rapid.IntRange(0, len(line)).Draw(t, "cut")
		head := shortenStrings(append([]byte(nil), line[:cut]...), keep)
		short := shortenStrings(append(head, line[cut:]...), keep)
		var got []string
		if err := json.Unmarshal(short, &got); err != nil || len(got) != len(want) {
			t.Fatalf("%s became %s: %v", line, short, err)
		}
		for _, s := range got {
			if !strings.HasSuffix(s, "end") || len([]rune(s)) > keep {
				t.Fatalf("%s became %s", line, short)
			}
		}
	})
}
