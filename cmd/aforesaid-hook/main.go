// Command aforesaid-hook is what coding agents run for their hooks:
//
//	aforesaid-hook [--agent NAME] [--event NAME] [--home DIR] < payload.json
//
// It always exits 0 and never writes to stderr. Agents take exit status 2, which
// Go uses for panics and bad flags, as an order to drop the user's prompt.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"aforesaid/hooks"
)

func main() {
	// A closed stdout would kill the process, and SIGQUIT would make it exit 2.
	signal.Ignore(syscall.SIGPIPE, syscall.SIGQUIT)
	_ = hooks.Run(context.Background(), hooks.Options{
		Args:    os.Args[1:],
		Stdin:   os.Stdin,
		Stdout:  os.Stdout,
		Environ: os.Environ(),
	})
}
