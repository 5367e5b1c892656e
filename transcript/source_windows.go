package transcript

import (
	"os"
	"syscall"

	"aforesaid/internal/base/disk"
)

func openFile(path string) (*os.File, error) { return disk.Open(path) }

// identity changes when another file takes this one's name.
func (s *source) identity() uint64 {
	var info syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(s.file.Fd()), &info) != nil {
		return 0
	}
	return uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)
}
