//go:build unix

package fleet

import (
	"os/exec"
	"strings"
	"testing"
)

func TestRalphDoesNotLinkTemporal(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]bool{"ralph": false, "ralph-fleet": true} {
		deps, err := exec.Command("go", "list", "-deps", "ralph/cmd/"+program).Output()
		if got := strings.Contains(string(deps), "go.temporal.io/"); err != nil || got != want {
			t.Errorf("%s links Temporal: got %v, want %v (%v)", program, got, want, err)
		}
	}
}

func TestRefusesToStartAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, writes, "A")
	s.address = s.freeAddress()
	s.sh("git -C repo remote add gone $WORK/gone.git")
	for want, flags := range map[string][]string{
		"as in --remote origin":          {"--remote", ""},
		`has no remote "typo"`:           {"--remote", "typo"},
		`reach the remote "gone"`:        {"--remote", "gone"},
		"give at least 2s":               {"--heartbeat", "10ms"},
		"reach Temporal at " + s.address: nil,
		"codex reports no cost":          {"--agent", "codex", "--budget", "5"},
	} {
		s.match(s.run(flags...).exits(2), want)
	}
	for want, flags := range map[string][]string{
		"needs at least 1":               {"-j", "0"},
		`has no remote "typo"`:           {"--remote", "typo"},
		"reach Temporal at " + s.address: nil,
	} {
		s.match(s.ralph(append([]string{"worker", "--temporal", s.address}, flags...)...).exits(2), want)
	}
	s.match(s.run("--dry-run").exits(0), "on the fleet's workers")
	s.equal("the checkout", s.sh("git -C repo status --short --branch"), "## main")
	s.equal("refs on the remote", s.sh("git -C remote.git for-each-ref"), "")
}

func TestFlagsBeatTemporalsOwnSettings(t *testing.T) {
	s := newSite(t, "")
	s.write(
		"temporal.toml",
		"[profile.default]\naddress = \"file.invalid:7233\"\nnamespace = \"filed\"\napi_key = \"dummy\"\n",
	)
	s.enter(
		"TEMPORAL_CONFIG_FILE="+s.path("temporal.toml"), "TEMPORAL_ADDRESS=env.invalid:7233", "TEMPORAL_TASK_QUEUE=shop",
	)
	for given, want := range map[server]server{
		{}:                           {"env.invalid:7233", "filed", "shop"},
		{"flag.invalid:1", "n", "q"}: {"flag.invalid:1", "n", "q"},
	} {
		o, err := given.options()
		s.check(err)
		s.equal("settled", given, want)
		s.equal("address", o.HostPort, want.address)
		s.equal("TLS and the key are used", o.ConnectionOptions.TLS != nil && o.Credentials != nil, true)
	}
}
