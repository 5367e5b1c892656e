//go:build !windows

package picker

import (
	"os"
	"syscall"
)

// become replaces this process, so that signals, job control and the exit status are the agent's own.
func become(program string, argv []string) error { return syscall.Exec(program, argv, os.Environ()) }
