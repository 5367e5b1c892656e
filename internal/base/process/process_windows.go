package process

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func find(id int) Process {
	p := Process{ID: id}
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(id))
	if err != nil {
		return p
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var basic windows.PROCESS_BASIC_INFORMATION
	if windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil) == nil {
		p.Parent = int(basic.InheritedFromUniqueProcessId)
	}
	// The system writes the text after its header. No command line is longer.
	line := new(struct {
		header windows.NTUnicodeString
		_      [1 << 15]uint16
	})
	if windows.NtQueryInformationProcess(handle, windows.ProcessCommandLineInformation, unsafe.Pointer(line), uint32(unsafe.Sizeof(*line)), nil) == nil {
		p.Args, _ = windows.DecomposeCommandLine(line.header.String())
	}
	return p
}

func ignoresKeys(int) bool { return false }
