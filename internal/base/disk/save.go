package disk

import (
	"os"
	"time"
)

// saveTime is how long an editor may leave a file empty, or away, while it saves.
const saveTime = 500 * time.Millisecond

// AwaitSave waits while a file looks as if an editor were saving it: it has just been
// emptied, or it is missing although expected. A file of rules would then seem to have none.
func AwaitSave(path string, expected bool) {
	for start := time.Now(); time.Since(start) < saveTime; time.Sleep(5 * time.Millisecond) {
		info, err := os.Stat(path)
		missing := expected && os.IsNotExist(err)
		emptied := err == nil && info.Size() == 0 && time.Since(info.ModTime()).Abs() < saveTime
		if !missing && !emptied {
			return
		}
	}
}
