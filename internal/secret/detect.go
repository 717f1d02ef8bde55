package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"ralph/internal/lazy"
)

// minLength is the shortest value worth masking. Shorter ones turn up in
// ordinary text, where masking does harm and shows what they are.
const minLength = 8

var (
	secretName = lazy.Compile(`(?i)(SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|WEBHOOK|APIKEY|ACCESSKEY)` +
		`|TOKEN(\d|_|$)|(^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|SALT)(\d|_|$)|_PWD$`)
	// publicName is a name that speaks about a secret without holding one, or
	// one that a web framework sends to every visitor.
	publicName = lazy.Compile(`(?i)_(FILE|PATH|DIR|SOCK|ID|NAME|USER|USERNAME|EMAIL|HOST|DOMAIN|TYPE|MODE|` +
		`METHOD|PROVIDER|HELPER|STORE|REGION|TTL|TIMEOUT|EXPIRY|EXPIRATION|LIMIT|LENGTH|PREFIX)$` +
		`|(^|_)(PUBLIC|PUBLISHABLE)_|^GIT_CONFIG_KEY_`)
	// A path's first folder has no capitals unless it is one of macOS's, which
	// tells it from a base64 key that happens to start with a slash.
	pathValue = lazy.Compile(`^(~/|\.\.?/|[A-Za-z]:\\|/([a-z0-9._-]+|Users|Library|Volumes|Applications)(/|$))`)
	// wordValue is a number, or a placeholder such as "postgres" or "test-key".
	wordValue = lazy.Compile(`^([\d.]{1,12}|[A-Za-z][a-z]{0,11}|[a-z]{1,8}[_-][a-z]{1,8})$`)
	// standIn is text that waits to be replaced, by a person or by a shell.
	standIn = lazy.Compile(`^(?i:(your|change.?(me|this)|replace.?(me|this|with))[a-z _-]*` +
		`|<.*>|([a-z]+[_-])*x+)$|^\$[A-Z_]+$|\$\{\w+[}:]|^\$\(.*\)$`)
	// tokenValue is a single word with a long stretch of letters and digits.
	tokenValue  = lazy.Compile(`^[\w.+/=-]*?([A-Za-z0-9]{16,})[\w.+/=-]*$`)
	urlValue    = lazy.Compile(`^[a-z][a-z0-9+.-]*://`)
	urlUser     = lazy.Compile(`://([^/\s:@]*)(?::([^/\s]*))?@`)
	urlPassword = lazy.Compile(`(?i)[?&;](?:password|secret|sig|\w*token|\w*key)=([^&;\s]+)`)
)

// secretParts returns the parts of a variable's value that are secret.
func secretParts(name, value string) []string {
	value = strings.TrimSpace(value)
	parts := urlCredentials(value)
	if namedSecret(name, value) {
		parts = append(parts, value)
		// A key of many lines is still known by one of them when it is indented
		// or given other line ends. Its first lines are much like any key's.
		if lines := strings.Split(value, "\n"); len(lines) > 2 {
			if middle := strings.TrimSpace(lines[len(lines)/2]); looksRandom(middle) {
				parts = append(parts, middle)
			}
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool {
		return len(part) < minLength || wordValue().MatchString(part) || standIn().MatchString(part)
	})
}

// namedSecret reports whether a variable's name says that its value is secret.
func namedSecret(name, value string) bool {
	// A webhook's address is its credential; other addresses are public.
	address := urlValue().MatchString(value) && !strings.Contains(strings.ToUpper(name), "WEBHOOK")
	return secretName().MatchString(name) && !publicName().MatchString(name) && !address && !pathValue().MatchString(value)
}

// looksRandom reports whether a value looks like a generated key.
func looksRandom(value string) bool {
	match := tokenValue().FindStringSubmatch(value)
	return match != nil && !pathValue().MatchString(value) &&
		strings.ContainsFunc(match[1], unicode.IsDigit) && strings.ContainsFunc(match[1], unicode.IsLetter)
}

// urlCredentials returns the passwords and tokens in any URLs in value, both
// as written and decoded.
func urlCredentials(value string) []string {
	const tokenLength = 20 // a lone user name this long is taken for a token
	var found []string
	for _, match := range urlUser().FindAllStringSubmatch(value, -1) {
		if user, password := match[1], match[2]; password != "" {
			found = append(found, password)
		} else if len(user) >= tokenLength {
			found = append(found, user)
		}
	}
	for _, match := range urlPassword().FindAllStringSubmatch(value, -1) {
		found = append(found, match[1])
	}
	for _, written := range found {
		if decoded, err := url.PathUnescape(written); err == nil && decoded != written {
			found = append(found, decoded)
		}
	}
	return found
}

// spellings returns value as it is, in a URL, in base64, inside a JSON string, and
// inside two: an agent's event stream quotes the JSON that its tools print.
func spellings(value string) []string {
	forms := append(inBase64(value), value, url.QueryEscape(value))
	for _, escapeHTML := range []bool{false, true} {
		once := inJSON(value, escapeHTML)
		forms = append(forms, once, inJSON(once, false))
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// inBase64 returns what base64 makes of value, whatever comes before and after it, as in
// "user:password". That depends on its place within a group of three bytes.
func inBase64(value string) (forms []string) {
	const byteBits, digitBits = 8, 6
	for before := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, before), value...))
		first, end := (before*byteBits+digitBits-1)/digitBits, (before+len(value))*byteBits/digitBits
		forms = append(forms, encoded[first:end])
	}
	return forms
}

func inJSON(value string, escapeHTML bool) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(escapeHTML)
	_ = enc.Encode(value) // a string always encodes
	return strings.TrimSuffix(b.String()[1:], "\"\n")
}
