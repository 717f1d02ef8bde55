// Ralph works through a plan of coding tasks unattended, and lands only the
// work that it has verified.
package main

import (
	"os"

	"ralph/internal/cli"
)

func main() { os.Exit(cli.Main()) }
