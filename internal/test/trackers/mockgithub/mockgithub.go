// Package mockgithub plays the part of GitHub's API that Ralph reaches through
// gh, for one repository. A test edits a JSON file to say what is there.
package mockgithub

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// The mock's names. The host is the one that gh reserves for development.
const (
	Host     = "github.localhost"
	Owner    = "acme"
	Name     = "shop"
	Viewer   = "me"
	repoURL  = "http://" + Host + "/" + Owner + "/" + Name
	repoPath = "/repos/" + Owner + "/" + Name
)

// Server keeps its state in a folder, where a script can read and write it:
//
//	issues        an [Issue] on each line; a later one replaces that of its number
//	comments      a [Comment] on each line, with those that are posted
//	checks        a [Check] on each line
//	faults        lines of "STATUS PART-OF-A-REQUEST MESSAGE"; status 200 is an empty reply
//	pull          the pull request, once it is opened, and pull.md its description
//	closed        if it exists, the pull request is closed, or merged if it says so
//	requests      a line for each request
type Server struct {
	dir string
	// resolve returns the commit of a branch, or its argument.
	resolve func(rev string) string
	mux     *http.ServeMux
	mu      sync.Mutex
}

// New returns a server for the state in dir.
func New(dir string, resolve func(rev string) string) *Server {
	s := &Server{dir: dir, resolve: resolve, mux: http.NewServeMux()}
	s.route("POST /graphql", s.graphQL)
	s.routeIssues()
	s.routePulls()
	s.routeChecks()
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := r.Method + ":" + r.URL.RequestURI()
	s.write("requests", s.read("requests")+request+"\n")
	w.Header().Set("Content-Type", "application/json")
	for line := range strings.Lines(s.read("faults")) {
		if f := strings.SplitN(strings.TrimSpace(line)+" ", " ", 3); len(f) == 3 && strings.Contains(request, f[1]) {
			if status, _ := strconv.Atoi(f[0]); status != http.StatusOK {
				reply(w, refusal{status, strings.TrimSpace(f[2])})
			}
			return
		}
	}
	s.mux.ServeHTTP(w, r)
}

// object is a reply's JSON, spelled out here so that it owes nothing to Ralph's types.
type object = map[string]any

type refusal struct {
	status  int
	message string
}

var notFound = refusal{http.StatusNotFound, "Not Found"}

// plainText is a reply that is not JSON.
type plainText string

// route serves a handler's result. A list is served in pages.
func (s *Server) route(pattern string, handle func(*http.Request) any) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		result := handle(r)
		if all, ok := result.([]object); ok {
			result = page(w, r, all)
		}
		reply(w, result)
	})
}

func reply(w http.ResponseWriter, result any) {
	switch result := result.(type) {
	case refusal:
		w.WriteHeader(result.status)
		_ = json.NewEncoder(w).Encode(object{"message": result.message})
	case plainText:
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, result)
	default:
		fmt.Fprint(w, strings.TrimSpace(line(result))) // gh joins pages at their last byte
	}
}

func page(w http.ResponseWriter, r *http.Request, all []object) []object {
	query := r.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(size, 100), max(number, 1)
	if number*size < len(all) {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://api.%s%s?%s>; rel="next"`, Host, r.URL.Path, query.Encode()))
	}
	return append([]object{}, all[min(len(all), (number-1)*size):min(len(all), number*size)]...)
}

// A fault in the state is the test's own, so these panic; the server logs it.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (s *Server) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if !errors.Is(err, fs.ErrNotExist) {
		must(err)
	}
	return string(data)
}

func (s *Server) write(name, text string) {
	path := filepath.Join(s.dir, name)
	must(os.WriteFile(path+".new", []byte(text), 0o644))
	must(os.Rename(path+".new", path))
}

// load returns each JSON value of a file.
func load[T any](s *Server, name string) []T {
	var all []T
	decoder := json.NewDecoder(strings.NewReader(s.read(name)))
	decoder.DisallowUnknownFields()
	for decoder.More() {
		var value T
		must(decoder.Decode(&value))
		all = append(all, value)
	}
	return all
}

func line(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	must(encoder.Encode(value))
	return out.String()
}
