package secret

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSecretsOfAnEnvFile(t *testing.T) {
	const value = "s3cr3t-value"
	line := strings.Repeat("A1b2", 16)
	for text, want := range map[string][]string{
		"\ufeffAPI_KEY=" + value + "\r\n":               {value},
		"# Keys\n\n  export api_key = " + value + " ":   {value},
		`API_KEY="` + value + `" # live`:                {value},
		"API_KEY='" + value + " #1'":                    {value + " #1"},
		"API_KEY=" + value + " # live":                  {value},
		"API_KEY: " + value:                             {value},
		"# API_KEY=" + value:                            {value},
		"not a setting\nA=\"open\nKEY=\"" + value + `"`: {value},
		"EMPTY_KEY=\nAPI_KEY=" + value:                  {value},
		`API_KEY="s3cr3t\"value"`:                       {`s3cr3t\"value`, `s3cr3t"value`},
		"KEY=\"a\r\n" + line + "\r\nb\"":                {"a\n" + line + "\nb", line},
		"DB=postgres://app:" + value + "@localhost/a":   {value},
		"PAYMENTS=live_4eC39HqLyjWDarjtT1zd":            {"live_4eC39HqLyjWDarjtT1zd"},

		"NODE_ENV=development\nHOST=localhost\nPORT=3000\nURL=http://localhost:3000/api": nil,
		"MODEL=some-model-4-20250514\nBUCKET=my-app-uploads-2024\nTITLE=My Application":  nil,
		"API_KEY=your-api-key-here\nB_KEY=<paste it here>\nC_KEY=sk-xxxxxxxxxxxx":        nil,
		"API_KEY=${OTHER_KEY}\nDB=postgres://app:${DB_PASSWORD}@db/a\nB_KEY=$(pass a/b)": nil,
		"NEXT_PUBLIC_MAPS=4eC39HqLyjWDarjtT1zd\nCLIENT_ID=4eC39HqLyjWDarjtT1zd":          nil,
	} {
		var got []string
		for _, s := range inEnvFile([]byte(text)) {
			got = append(got, s.value)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAValueIsReadHoweverItIsSaved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "part") }
		value := rapid.StringMatching(`[a-z]1[\w!%&*+/=?@^~#-]{8,20}`).Draw(t, "value")
		quote, newline := pick("", `"`, "'", "`"), pick("\n", "\r\n")
		text := pick("", "\ufeff") + pick("", "A='1'"+newline, newline) + pick("", "export ", "\t") + "KEY" +
			pick("=", " = ") + quote + value + quote + pick("", " ", " # it's live") + pick("", newline+`B="2"`)
		if got := variables([]byte(text)); !slices.Contains(got, variable{"KEY", value}) {
			t.Fatalf("%q: %q", text, got)
		}
	})
}

func TestSearchSeesASecretThatStraddlesTwoReads(t *testing.T) {
	const value = "s3cr3t-value"
	search := New([]string{"KEY=" + value}).Search()
	for before := len(search.window) - len(value); before <= len(search.window); before++ {
		if found, err := search.In("", strings.NewReader(strings.Repeat(" ", before)+value)); len(found) != 1 {
			t.Errorf("after %d bytes: %v, %v", before, found, err)
		}
	}
}
