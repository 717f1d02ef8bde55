// Ralph-fleet is Ralph with Temporal: it can run a plan's steps on other
// machines, and be one of those machines.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"ralph/internal/cli"
	"ralph/internal/fleet"
)

func main() {
	os.Exit(cli.Extension{
		Program: "ralph-fleet", Remote: &fleet.Coordinator{},
		Heading: "Fleet:", Commands: []*cobra.Command{fleet.WorkerCommand()},
	}.Main())
}
