package hooks

import (
	"golang.org/x/sys/windows"
	"golang.org/x/text/encoding/charmap"
)

// systemCodePage is nil for UTF-8, and for the East Asian pages, whose garbling loses bytes.
func systemCodePage() *charmap.Charmap {
	return map[uint32]*charmap.Charmap{
		874: charmap.Windows874, 1250: charmap.Windows1250, 1251: charmap.Windows1251, 1252: charmap.Windows1252, 1253: charmap.Windows1253,
		1254: charmap.Windows1254, 1255: charmap.Windows1255, 1256: charmap.Windows1256, 1257: charmap.Windows1257, 1258: charmap.Windows1258,
	}[windows.GetACP()]
}
