package process

import (
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

const getTerminalMode = unix.TIOCGETA

func find(id int) Process {
	p := Process{ID: id}
	if info, err := unix.SysctlKinfoProc("kern.proc.pid", id); err == nil {
		p.Parent = int(info.Eproc.Ppid)
	}
	// It holds the number of arguments, the program's path, padding, and the arguments.
	data, err := unix.SysctlRaw("kern.procargs2", id)
	if err != nil || len(data) < 4 {
		return p
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	args := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	p.Args = args[:min(len(args), int(binary.NativeEndian.Uint32(data)))]
	return p
}

// Another process's stdin cannot be opened here, so this goes by its controlling terminal.
func ignoresKeys(id int) bool {
	const noDevice = -1
	info, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return false
	}
	device := info.Eproc.Tdev
	return device == noDevice || readsLines(fmt.Sprintf("/dev/ttys%03d", unix.Minor(uint64(device))))
}
