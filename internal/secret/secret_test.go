package secret_test

import (
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/secret"
)

func TestWhatIsSecret(t *testing.T) {
	// The value is what must be masked; "" means that the entry holds no secret.
	for entry, want := range map[string]string{
		"MODEL_API_KEY=sk-0123456789":                                      "sk-0123456789",
		"npm_config__authToken=abc123def456":                               "abc123def456",
		"PGPASSWORD=hunter2hunter2\r\n":                                    "hunter2hunter2",
		"MYSQL_PWD=correct horse battery":                                  "correct horse battery",
		"AWS_SECRET_ACCESS_KEY=/aB3dEf/gHiJkLmN0p":                         "/aB3dEf/gHiJkLmN0p",
		"DATABASE_URL=postgres://app:s3cr%40t-pw@db.invalid/app":           "s3cr%40t-pw",
		"REMOTE=https://0123456789abcdefghijkl@example.com/r.git":          "0123456789abcdefghijkl",
		"FEED=https://example.com/feed?page=2&access_token=abc123def456&x": "abc123def456",
		"CHAT_WEBHOOK_URL=https://example.com/hooks/T0/xyz":                "https://example.com/hooks/T0/xyz",

		"PWD=/home/someone/project":                               "",
		"SSH_AUTH_SOCK=/tmp/ssh-X1/agent.1":                       "",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/app/key.json":        "",
		"GIT_AUTHOR_EMAIL=someone@example.com":                    "",
		"GIT_CONFIG_KEY_0=safe.directory":                         "",
		"KEYBOARD_LAYOUT=us-international":                        "",
		"TOKENIZERS_PARALLELISM=not-in-this-1":                    "",
		"TOKEN_URL=https://example.com/oauth/token":               "",
		"NEXT_PUBLIC_MAPS_KEY=abc123def456":                       "",
		"API_KEY=x1":                                              "",
		"API_KEY=test-key":                                        "",
		"TOKEN_BUDGET=10000000":                                   "",
		"DB_PASSWORD=password":                                    "",
		"DATABASE_URL=postgres://postgres:postgres@localhost/app": "",
	} {
		name, value, _ := strings.Cut(entry, "=")
		masked := value
		if want != "" {
			masked = strings.Replace(value, want, "[masked "+name+"]", 1)
		}
		if got := secret.New([]string{entry}).Mask(value); got != masked {
			t.Errorf("%q: got %q, want %q", entry, got, masked)
		}
	}
}

func TestBase64IsSeenThroughWhereverTheValueStarts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`sk-[0-9]{3}[A-Za-z0-9]{5,40}`).Draw(t, "value")
		around := rapid.StringMatching(`[a-z:\n]{0,7}`)
		text := base64.StdEncoding.EncodeToString([]byte(around.Draw(t, "before") + value + around.Draw(t, "after")))
		m := secret.New([]string{"A_KEY=" + value})
		found, err := m.Search().In("secret.yaml", strings.NewReader("key: "+text))
		if err != nil || len(found) != 1 || !strings.Contains(m.Mask(text), "[masked A_KEY]") {
			t.Errorf("in %s: found %v, %v; masked as %s", text, found, err, m.Mask(text))
		}
	})
}

func TestEscapedForms(t *testing.T) {
	m := secret.New([]string{"A_KEY=one\"two<3\nfour", "DB=mysql://app:s3cr%40t-pw@db.invalid"})
	for text, want := range map[string]string{
		`one\"two<3\nfour`:      "A_KEY",
		`one\"two\u003c3\nfour`: "A_KEY",
		`one\\\"two<3\\nfour`:   "A_KEY",
		"s3cr@t-pw":             "DB",
	} {
		if got, names := m.Mask(text), m.Find(text); got != "[masked "+want+"]" || !slices.Equal(names, []string{want}) {
			t.Errorf("%s: masked as %q, found %q", text, got, names)
		}
	}
}

func TestNilMaskerChangesNothing(t *testing.T) {
	var m *secret.Masker
	var out strings.Builder
	w := m.Writer(&out)
	_, _ = io.WriteString(w, "text")
	if w.Close() != nil || out.String() != "text" || m.Mask("text") != "text" || m.Find("text") != nil {
		t.Errorf("wrote %q", &out)
	}
}

func TestWriterHoldsBackOnlyWhatMayBeSecret(t *testing.T) {
	var out strings.Builder
	_, _ = io.WriteString(secret.New([]string{"KEY=sk-0123456789"}).Writer(&out), "a line\nsk-01")
	if out.String() != "a line\n" {
		t.Errorf("passed on %q", &out)
	}
}

func TestWriterAgreesWithMaskHoweverTextIsSplit(t *testing.T) {
	// One secret starts another, and a third overlaps itself and both.
	m := secret.New([]string{"A_KEY=a1a1a1a1b", "B_KEY=a1a1a1a1b2b2", "C_KEY=1b1b1b1b"})
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a1", "a1a1a1a1", "b", "2b2", "1b1b", " "}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "text"), "")
		var out strings.Builder
		w := m.Writer(&out)
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "n")
			_, _ = io.WriteString(w, rest[:n])
			rest = rest[n:]
		}
		if err := w.Close(); err != nil || out.String() != m.Mask(text) || m.Find(out.String()) != nil {
			t.Fatalf("wrote %q, Mask gives %q, error %v", &out, m.Mask(text), err)
		}
	})
}
