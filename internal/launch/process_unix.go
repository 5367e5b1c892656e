//go:build unix

package launch

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Detach has cmd start outside this process's terminal and process group.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// Descriptors that we inherited would pass to the daemon too, and whoever
	// waits for such a pipe to close would wait for ever.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// Alive reports whether a process of this user has that id and is running.
func Alive(pid int) bool {
	if pid <= 0 || syscall.Kill(pid, 0) != nil {
		return false
	}
	// In a container with no init, nobody reaps a daemon that has exited. Its
	// first thread can be a zombie while others still hold its files.
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	return !bytes.Contains(status, []byte("\nState:\tZ")) || !bytes.Contains(status, []byte("\nThreads:\t1\n"))
}
