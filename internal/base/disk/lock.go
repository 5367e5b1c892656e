package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"aforesaid/internal/base/worker"

	"github.com/gofrs/flock"
)

// ErrLocked means that someone else holds a lock.
var ErrLocked = errors.New("the file is locked")

// Lock takes the operating system's lock on path without waiting. The lock
// lasts until unlock is called, which the caller must keep, or until the
// process ends. The file is never deleted: two processes could then each lock
// a file of that name.
func Lock(path string) (unlock func(), err error) {
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o600))
	taken, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	if !taken {
		return nil, ErrLocked
	}
	return func() { _ = lock.Unlock() }, nil
}

// Held reports whether someone holds Lock on path. It creates nothing. Calls
// do not disturb one another, but a Lock at the same instant gets ErrLocked.
func Held(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	taken, err := lock.TryRLock()
	return err == nil && !taken
}

// AwaitLock makes the file's folder and takes Lock on the file. It fails
// with ErrLocked if someone else still holds that after timeout.
func AwaitLock(ctx context.Context, path string, timeout time.Duration) (unlock func(), err error) {
	if err := PrivateDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_ = worker.Poll(ctx, 20*time.Millisecond, func() bool { // err says how it ended
		unlock, err = Lock(path)
		return !errors.Is(err, ErrLocked)
	})
	return unlock, err
}
