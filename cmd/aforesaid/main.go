// Command aforesaid is a local memory for coding agents: the daemon, and the
// commands that talk to it.
package main

import (
	"os"

	"aforesaid/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
