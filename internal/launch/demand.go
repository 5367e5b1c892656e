package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// demandInterval is the least time between starts, so that a daemon that cannot
// run does not cost a process on every hook.
const demandInterval = 10 * time.Second

func demandFile(home string) string { return paths.Home(home).Path(paths.OnDemand) }

// demandStamp is a file that exists from a hook's start of the daemon until MarkStarted.
func demandStamp(home string) string { return paths.Home(home).Path(paths.StartStamp) }

// EnableOnDemand lets hooks start exe as the daemon of home.
func EnableOnDemand(home, exe string) error {
	if !filepath.IsAbs(exe) {
		return fmt.Errorf("start on demand: %q is not an absolute path", exe)
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	return disk.Update(demandFile(home), []byte(exe+"\n"), 0o600)
}

// DisableOnDemand undoes EnableOnDemand, if there is anything to undo.
func DisableOnDemand(home string) error { return disk.Remove(demandFile(home)) }

// OnDemand returns the program that hooks may start, or "".
func OnDemand(home string) string {
	content, _ := os.ReadFile(demandFile(home))
	if exe := strings.TrimRight(string(content), "\r\n"); filepath.IsAbs(exe) {
		return exe
	}
	return ""
}

// StartOnDemand starts the daemon if EnableOnDemand allows it and no other hook
// is starting it. It does not wait.
func StartOnDemand(home string) error {
	exe := OnDemand(home)
	if exe == "" {
		return nil
	}
	stamp := demandStamp(home)
	if err := os.MkdirAll(filepath.Dir(stamp), 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() >= demandInterval {
		_ = os.Remove(stamp) // another hook may have been first
	}
	file, err := os.OpenFile(stamp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_ = file.Close() // nothing was written
	_, err = Start(exe, home)
	return err
}

// MarkStarted is for a daemon that has proved able to run: should it end, the next
// hook may replace it at once.
func MarkStarted(home string) {
	_ = os.Remove(demandStamp(home)) // at worst it expires
}
