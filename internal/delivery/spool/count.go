package spool

import (
	"os"
	"time"
)

// maxCount is where a counter stops rising, and so bounds its file.
const maxCount = 1 << 20

// A Tally is how often something has happened, and when and why it last did.
type Tally struct {
	Count  int
	Last   time.Time
	Reason string
}

// Count adds one to a counter. A counter is the length of a file, since rival
// processes can append without a lock. Failures are ignored: this is already
// the place of last resort.
func (d Dir) Count(name, reason string) {
	if d.create() != nil {
		return
	}
	_ = os.WriteFile(d.path(name+".last"), []byte(reason), 0o600)
	file, err := os.OpenFile(d.path(name+".count"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	if info, err := file.Stat(); err == nil && info.Size() < maxCount {
		_, _ = file.WriteString(".")
	}
	_ = file.Close()
}

// Tally reads a counter.
func (d Dir) Tally(name string) (tally Tally) {
	if info, err := os.Stat(d.path(name + ".count")); err == nil {
		tally.Count = int(info.Size())
	}
	if info, err := os.Stat(d.path(name + ".last")); err == nil {
		reason, _ := os.ReadFile(d.path(name + ".last"))
		tally.Last, tally.Reason = info.ModTime(), string(reason)
	}
	return tally
}
