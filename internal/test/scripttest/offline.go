package scripttest

import (
	"net"
	"testing"
)

// RequireOffline ends the test if a program could reach anything but a mock.
func RequireOffline(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Fatalf("real CLIs run only in a network namespace with nothing but loopback, and %s is up; "+
				"run them through `bash .ci/run`", i.Name)
		}
	}
}
