package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const getTerminalMode = unix.TCGETS

func find(id int) Process {
	p := Process{ID: id}
	if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id)); len(line) > 0 {
		p.Args = strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
	for line := range strings.Lines(string(status)) {
		if parent, ok := strings.CutPrefix(line, "PPid:"); ok {
			p.Parent, _ = strconv.Atoi(strings.TrimSpace(parent))
		}
	}
	return p
}

func ignoresKeys(id int) bool {
	stdin := fmt.Sprintf("/proc/%d/fd/0", id)
	target, err := os.Readlink(stdin)
	if err != nil {
		return false
	}
	// Only a terminal is opened: a second reader would change how a pipe ends.
	isTerminal := strings.HasPrefix(target, "/dev/pts/") || strings.HasPrefix(target, "/dev/tty") || target == "/dev/console"
	return !isTerminal || readsLines(stdin)
}
