package draft

import "testing"

func TestJSONIn(t *testing.T) {
	const plan = `{"tasks": [{"id": "A"}]}`
	for name, c := range map[string]struct{ message, want string }{
		"alone":         {plan, plan},
		"in prose":      {"Use {braces} with care: " + plan + " That is all.", plan},
		"a list":        {`Here: [{"id": "A"}]`, `[{"id": "A"}]`},
		"fenced":        {"Plan:\n```json\n" + plan + "\n```\nI assumed {\"a\": 1}.", plan},
		"CRLF":          {"```JSON\r\n" + plan + "\r\n```\r\n", plan},
		"among blocks":  {"```sh\nmake\n```\nso\n```json\n{\"a\": 1}\n```\n```\n" + plan + "\n```", plan},
		"none":          {"I wrote nothing {yet}.", ""},
		"broken counts": {`{"tasks": [}`, `{"tasks": [}`},
	} {
		if got := jsonIn(c.message); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
