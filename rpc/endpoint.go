package rpc

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"aforesaid/internal/base/disk"
)

// Running reports whether a daemon owns home. It may still be starting, or
// already stopping.
func Running(home string) bool {
	return disk.Held(lockPath(home))
}

// Crashed reports whether home's last daemon died. One that is stopped removes
// its socket before it lets go of the lock.
func Crashed(home string) bool {
	path, err := socketPath(home)
	if err != nil || Running(home) {
		return false
	}
	_, err = os.Lstat(path)
	return err == nil
}

// An endpoint is a home's lock and socket. Only the lock's holder ever removes
// the socket, so two daemons cannot take it from each other.
type endpoint struct {
	home, path string
	unlock     func()
	listener   *net.UnixListener
	// The files as we made them, to notice when they are deleted or replaced.
	homeInfo, lockInfo, socketInfo fs.FileInfo
}

func openEndpoint(home string) (*endpoint, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, err
	}
	if err := disk.PrivateDir(home); err != nil {
		return nil, fmt.Errorf("prepare the home folder: %w", err)
	}
	e := &endpoint{home: home, unlock: func() {}}
	if e.homeInfo, err = os.Stat(home); err != nil {
		return nil, err
	}
	if e.path, err = socketPath(home); err != nil {
		return nil, err
	}
	if err = e.lock(); err == nil {
		err = e.bind()
	}
	if err != nil {
		e.unlock()
		return nil, err
	}
	return e, nil
}

func (e *endpoint) lock() error {
	path := lockPath(e.home)
	if err := makePrivate(filepath.Dir(path)); err != nil {
		return err
	}
	// Running takes the lock for an instant, so one refusal proves nothing.
	const usualWait, longestWait = 100 * time.Millisecond, 5 * time.Second
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		unlock, err := disk.Lock(path)
		if err == nil {
			e.unlock()
			e.unlock = unlock
			e.lockInfo, err = os.Stat(path)
			return err
		}
		if !errors.Is(err, disk.ErrLocked) {
			return err
		}
		if waited := time.Since(start); waited > longestWait || waited > usualWait && disk.Held(path) {
			return fmt.Errorf("%w for %s", ErrRunning, e.home)
		}
	}
}

func (e *endpoint) bind() error {
	if err := makePrivate(filepath.Dir(e.path)); err != nil {
		return err
	}
	if stale, err := os.Lstat(e.path); err == nil {
		// A copied home has an empty file where the socket was.
		if stale.Mode().IsRegular() && stale.Size() > 0 || stale.IsDir() {
			return fmt.Errorf("%s is not a socket; move it away", e.path)
		}
		if err := os.Remove(e.path); err != nil {
			return fmt.Errorf("remove the stale socket: %w", err)
		}
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: e.path, Net: "unix"})
	if err != nil {
		return fmt.Errorf("%w; the home must be on a local file system", err)
	}
	if err = os.Chmod(e.path, 0o600); err == nil {
		e.socketInfo, err = os.Lstat(e.path)
	}
	if err != nil {
		_ = listener.Close()
		return err
	}
	listener.SetUnlinkOnClose(false)
	if e.listener != nil {
		_ = e.listener.Close()
	}
	e.listener = listener
	return nil
}

// repair puts back what a cleaner has deleted. An error means that the home is
// no longer ours, or that clients cannot reach us.
func (e *endpoint) repair() error {
	if replaced(lockPath(e.home), e.lockInfo, os.Stat) {
		if replaced(e.home, e.homeInfo, os.Stat) {
			return fmt.Errorf("the home folder %s was deleted or moved", e.home)
		}
		if err := e.lock(); err != nil {
			return err
		}
	}
	if replaced(e.path, e.socketInfo, os.Lstat) {
		return e.bind()
	}
	return nil
}

func (e *endpoint) close() error {
	defer e.unlock()
	_ = e.listener.Close()
	if replaced(lockPath(e.home), e.lockInfo, os.Stat) || replaced(e.path, e.socketInfo, os.Lstat) {
		return nil
	}
	return os.Remove(e.path)
}

func replaced(path string, was fs.FileInfo, stat func(string) (fs.FileInfo, error)) bool {
	now, err := stat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(was, now)
}

// makePrivate checks whose folder it is before changing its mode.
func makePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := checkFolder(dir, 0); err != nil {
		return err
	}
	if err := disk.PrivateDir(dir); err != nil {
		return err
	}
	return checkFolder(dir, othersMode)
}
