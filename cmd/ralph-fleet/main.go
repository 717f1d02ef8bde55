// Ralph-fleet is Ralph with Temporal: it can run a plan's steps on other
// machines, and be one of those machines.
package main

import (
	"os"

	"ralph/internal/fleet"
)

func main() { os.Exit(fleet.Main()) }
