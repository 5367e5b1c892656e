package disk

import (
	"os"
	"time"
)

// saveTime is how long an editor may leave a file empty, or away, while it saves.
const saveTime = 500 * time.Millisecond

// IsBeingSaved reports whether a file looks as if an editor were saving it: it has just been
// emptied, or it is missing although expected. A file of rules would then seem to have none.
func IsBeingSaved(path string, expected bool) bool {
	info, err := os.Stat(path)
	return expected && os.IsNotExist(err) || err == nil && info.Size() == 0 && isFresh(info)
}

// HasJustChanged reports whether a save may have moved a file out of dir.
func HasJustChanged(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && isFresh(info)
}

func isFresh(info os.FileInfo) bool { return time.Since(info.ModTime()).Abs() < saveTime }

// AwaitSave waits a moment while IsBeingSaved holds.
func AwaitSave(path string, expected bool) {
	for start := time.Now(); time.Since(start) < saveTime && IsBeingSaved(path, expected); {
		time.Sleep(5 * time.Millisecond)
	}
}
