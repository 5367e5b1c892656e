package demo

import (
	"os/exec"
	"syscall"
)

// dieWithParent leaves no daemon behind a demo that is killed outright.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr.Pdeathsig = syscall.SIGTERM }
