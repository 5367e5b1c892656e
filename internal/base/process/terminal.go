//go:build linux || darwin

package process

import "golang.org/x/sys/unix"

// readsLines reports whether the terminal at path holds input back until a line is complete.
func readsLines(path string) bool {
	terminal, err := unix.Open(path, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(terminal) }()
	mode, err := unix.IoctlGetTermios(terminal, getTerminalMode)
	return err == nil && mode.Lflag&unix.ICANON != 0
}
