//go:build unix

package transcript

import (
	"os"
	"syscall"
)

func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// identity changes when another file takes this one's name. It leaves out the
// device, whose number can change at a reboot.
func (s *source) identity() uint64 {
	if stat, ok := s.info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino
	}
	return 0
}
