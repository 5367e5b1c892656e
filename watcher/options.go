package watcher

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// Options configures a Watcher. Every zero value is a default that suits the system.
type Options struct {
	// Match chooses the files to report under a root. Nil matches all.
	Match func(path string) bool
	// SkipFolder, if set, chooses folders under a root that are neither searched nor watched.
	SkipFolder func(path string) bool
	// Limit, if set, runs each system call about path. It may stop waiting for the
	// call and return an error, so that a folder which hangs stops no other. The
	// folder's files then count as unchanged, and the next sweep finds what was missed.
	Limit func(path string, call func()) error
	// Changed receives the files that differ from their last report; the first
	// call holds all that the first scan found. It is never called concurrently,
	// must be quick, and must not call Scan.
	Changed func([]File)

	// Coalesce is how long events gather before a report. Default 15 ms.
	Coalesce time.Duration
	// PollInterval is how often active files without a watch are checked. Default 400 ms.
	PollInterval time.Duration
	// SweepInterval is how often the roots, and everything without a watch, are
	// checked. Default 5 s; 10 s with WatchActiveOnly, where sweeping is the norm.
	SweepInterval time.Duration
	// RescanInterval is how often everything is scanned in case an event was lost. Default 10 min.
	RescanInterval time.Duration
	// ActiveFor is how long a file or folder counts as active after a change. Default 1 h.
	ActiveFor time.Duration

	// WatchBudget is the most watches to hold; negative means none. On Linux the
	// default is half the user's limit, so that other programs can still watch.
	WatchBudget int
	// WatchActiveOnly watches only active folders and charges WatchBudget for each
	// entry in them; files untouched for a week are checked on every twelfth sweep.
	// Always on where a watch costs a descriptor per file (macOS, BSD). Always on for
	// Windows too, where it watches the most recent folders however old, and charges 1 for each.
	WatchActiveOnly bool
	// PollActive polls active files even when they are watched. Always on for
	// Windows, which may report no write while the writer keeps the file open.
	PollActive bool

	// costsPerFolder is set where a watch costs the same whatever its folder holds.
	costsPerFolder bool
}

func (o Options) withDefaults(system string) Options {
	if o.Match == nil {
		o.Match = func(string) bool { return true }
	}
	if o.Changed == nil {
		o.Changed = func([]File) {}
	}
	switch system {
	case "darwin", "freebsd", "openbsd", "netbsd", "dragonfly":
		o.WatchActiveOnly = true
	case "windows":
		o.PollActive, o.WatchActiveOnly, o.costsPerFolder = true, true, true
	}
	if o.WatchActiveOnly {
		setDefault(&o.SweepInterval, 10*time.Second)
	}
	setDefault(&o.Coalesce, 15*time.Millisecond)
	setDefault(&o.PollInterval, 400*time.Millisecond)
	setDefault(&o.SweepInterval, 5*time.Second)
	setDefault(&o.RescanInterval, 10*time.Minute)
	setDefault(&o.ActiveFor, time.Hour)
	if o.WatchBudget == 0 {
		o.WatchBudget = o.defaultBudget()
	}
	return o
}

func setDefault(d *time.Duration, value time.Duration) {
	if *d <= 0 {
		*d = value
	}
}

func (o Options) defaultBudget() int {
	if o.costsPerFolder {
		return 128 // each has a buffer of 64 KB
	}
	if o.WatchActiveOnly {
		return min(descriptorLimit()/4, 1024)
	}
	if text, err := os.ReadFile("/proc/sys/fs/inotify/max_user_watches"); err == nil {
		if limit, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			return limit / 2
		}
	}
	return 4096
}
