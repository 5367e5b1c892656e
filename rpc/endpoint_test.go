//go:build linux || darwin

package rpc

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestOneOfManyStartsOverAStaleSocket(t *testing.T) {
	home := t.TempDir()
	must(t, os.Mkdir(filepath.Join(home, "run"), 0o755))
	path, err := socketPath(home)
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	must(t, err)
	stale.SetUnlinkOnClose(false)
	must(t, stale.Close())

	winners := make(chan *Server, 20)
	var starts sync.WaitGroup
	for range cap(winners) {
		starts.Go(func() {
			if server, err := Listen(home); err == nil {
				winners <- server
			} else if !errors.Is(err, ErrRunning) {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	if len(winners) != 1 || !Running(home) {
		t.Fatalf("%d daemons, running: %v", len(winners), Running(home))
	}
	for path, want := range map[string]fs.FileMode{home: 0o700, filepath.Dir(path): 0o700, path: 0o600, lockPath(home): 0o600} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	must(t, (<-winners).Close())
	if _, err := Dial(t.Context(), home); !errors.Is(err, ErrNotRunning) || Running(home) {
		t.Errorf("after Close: %v, running: %v", err, Running(home))
	}
}

func TestRunningNeverCostsADaemonItsLock(t *testing.T) {
	home := t.TempDir()
	go func() {
		for t.Context().Err() == nil {
			Running(home)
		}
	}()
	for range 50 {
		server, err := Listen(home)
		must(t, err)
		must(t, server.Close())
	}
}

func TestLongHomeThroughALinkAndAnotherEnvironment(t *testing.T) {
	dir := t.TempDir()
	f := serve(t, filepath.Join(dir, strings.Repeat("h", 200)))
	must(t, os.Symlink(f.home, filepath.Join(dir, "l")))
	f.home = filepath.Join(dir, "l")
	t.Setenv("TMPDIR", dir)
	t.Setenv("XDG_RUNTIME_DIR", dir)
	_, err := echoMethod.Call(t.Context(), f.client(), GetParams{})
	must(t, err)
}

func TestOthersAreRefused(t *testing.T) {
	f := serve(t, t.TempDir(), func(l *limits) { l.repairInterval = time.Hour })
	if err := checkPeerIs(f.raw().conn, os.Geteuid()+1); !errors.Is(err, ErrUnauthorized) {
		t.Errorf("another user: %v", err)
	}
	linked := t.TempDir()
	must(t, os.Symlink(t.TempDir(), filepath.Join(linked, "run")))
	if _, err := Listen(linked); !errors.Is(err, ErrUnauthorized) {
		t.Errorf("a linked folder: %v", err)
	}
	path, err := socketPath(f.home)
	must(t, err)
	if filepath.Base(path) != "rpc.sock" {
		t.Skip("the socket's folder is shared with other homes")
	}
	must(t, os.Chmod(filepath.Dir(path), 0o777))
	if _, err := Dial(t.Context(), f.home); !errors.Is(err, ErrUnauthorized) {
		t.Errorf("an open folder: %v", err)
	}
}

func TestDeletedFilesComeBackUnlessTheHomeIsGone(t *testing.T) {
	dir := t.TempDir()
	f := serve(t, filepath.Join(dir, "h"), func(l *limits) { l.repairInterval = 10 * time.Millisecond })
	socket, err := socketPath(f.home)
	must(t, err)
	for _, path := range []string{socket, filepath.Join(f.home, "run")} {
		must(t, os.Rename(path, path+".gone"))
		must(t, os.RemoveAll(path+".gone"))
		for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
			client, err := Dial(t.Context(), f.home)
			if err == nil {
				_, err = echoMethod.Call(t.Context(), client, GetParams{})
				_ = client.Close()
			}
			if err == nil && Running(f.home) {
				break
			}
			if time.Since(start) > timeout {
				t.Fatalf("without %s: %v", path, err)
			}
		}
	}
	must(t, os.Rename(f.home, filepath.Join(dir, "moved")))
	if receive(t, f.served) == nil {
		t.Error("Serve did not report the lost home")
	}
}
