package mockgithub

import (
	"net/http"
	"strings"
)

// Check is a job of GitHub Actions, or with Status a commit status. It is on the
// commits that start with On, or on the tip of the branch of that name. Of those
// with one name on a commit, the last counts.
type Check struct {
	On, Name, Result, Log string
	Status                bool
}

func (s *Server) routeChecks() {
	s.route("GET "+repoPath+"/commits/{rev}/check-runs", func(r *http.Request) any {
		runs := []object{}
		for id, c := range s.checksOn(r.PathValue("rev"), false) {
			run := object{"id": id, "name": c.Name, "conclusion": nil, "app": object{"slug": "github-actions"}}
			if c.Result != "pending" {
				run["conclusion"] = c.Result
			}
			runs = append(runs, run)
		}
		return object{"total_count": len(runs), "check_runs": runs}
	})
	s.route("GET "+repoPath+"/commits/{rev}/status", func(r *http.Request) any {
		statuses := []object{}
		for _, c := range s.checksOn(r.PathValue("rev"), true) {
			statuses = append(statuses, object{"context": c.Name, "state": c.Result, "description": c.Log})
		}
		return object{"total_count": len(statuses), "statuses": statuses}
	})
	s.route("GET "+repoPath+"/actions/jobs/{n}/logs", func(r *http.Request) any {
		if log := load[Check](s, "checks")[number(r)-1].Log; log != "" {
			return plainText(log)
		}
		return notFound
	})
}

// checksOn returns the checks of a commit by their line's number.
func (s *Server) checksOn(rev string, statuses bool) map[int]Check {
	commit, found, ids := s.resolve(rev), map[int]Check{}, map[string]int{}
	for i, c := range load[Check](s, "checks") {
		if c.Status == statuses && strings.HasPrefix(commit, s.resolve(c.On)) {
			delete(found, ids[c.Name])
			found[i+1], ids[c.Name] = c, i+1
		}
	}
	return found
}
