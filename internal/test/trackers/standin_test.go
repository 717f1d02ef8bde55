package trackers

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"

	"ralph/internal/test/trackers/mockgithub"
)

// standIn plays gh where that is not installed. It knows the three commands that
// Ralph uses, and passes them to the same mock as the real one does.
func standIn() {
	flags, words := map[string]string{}, []string{}
	for _, arg := range os.Args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		if name == "--raw-field" {
			name, value, _ = strings.Cut(value, "=")
		}
		flags[name], words = value, append(words, arg)
	}
	stdin, _ := io.ReadAll(os.Stdin)
	switch command := words[0] + " " + words[1]; {
	case command == "repo view" && words[3] == "url":
		graphQL("repository(", nil)
		fmt.Printf("http://%s/%s/%s\n", mockgithub.Host, mockgithub.Owner, mockgithub.Name)
	case command == "repo view":
		graphQL("repository(", nil)
		fmt.Println("main")
	case command == "pr create":
		createPull(flags, string(stdin))
	case command == "api graphql":
		fmt.Print(graphQL(flags["query"], nil))
	default:
		for url := "http://mock/" + words[1]; url != ""; {
			var body string
			body, url = call(flags["--method"], url, string(stdin))
			fmt.Print(body)
		}
	}
}

func createPull(flags map[string]string, body string) {
	url := regexp.MustCompile(`http://[^"]+`)
	if open := url.FindString(graphQL("pullRequests(", nil)); open != "" {
		fail("a pull request for that branch already exists:\n" + open)
	}
	head := flags["--head"]
	if head == "" {
		ref, _ := os.ReadFile(".git/HEAD")
		head = strings.TrimPrefix(strings.TrimSpace(string(ref)), "ref: refs/heads/")
	}
	input := map[string]string{
		"headRefName": head, "baseRefName": flags["--base"], "title": flags["--title"], "body": body,
	}
	fmt.Println(url.FindString(graphQL("createPullRequest", map[string]any{"input": input})))
}

func graphQL(query string, variables map[string]any) string {
	request, _ := json.Marshal(map[string]any{"query": query, "variables": variables})
	body, _ := call(http.MethodPost, "http://mock/graphql", string(request))
	return body
}

// call returns a reply, and the address of its next page.
func call(method, url, input string) (body, next string) {
	client := http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", os.Getenv("MOCK_SOCKET"))
	}}}
	request, err := http.NewRequest(method, url, strings.NewReader(input))
	if err != nil {
		fail(err.Error())
	}
	response, err := client.Do(request)
	if err != nil {
		fail(err.Error())
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		var refusal struct{ Message string }
		_ = json.Unmarshal(data, &refusal)
		fail(fmt.Sprintf("gh: %s (HTTP %d)", refusal.Message, response.StatusCode))
	}
	next, _, _ = strings.Cut(strings.TrimPrefix(response.Header.Get("Link"), "<"), ">")
	return string(data), next
}

func fail(message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(1)
}
