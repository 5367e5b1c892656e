package disk

import (
	"io/fs"
	"time"
)

// Born returns the earliest time at which the file is known to have existed.
// A copy keeps the original's modification time but not its creation time.
func Born(path string, info fs.FileInfo) time.Time {
	if born := created(path, info); !born.IsZero() && born.Before(info.ModTime()) {
		return born
	}
	return info.ModTime()
}
