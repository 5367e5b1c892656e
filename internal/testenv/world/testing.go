package world

import (
	"fmt"
	"os"
	"sync"
	"testing"
)

var (
	binDir string // set by Main
	built  = sync.OnceValues(func() (Binaries, error) { return Build(binDir) })
)

// Main is the TestMain of a package that calls For.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "aforesaid-bin"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

// For makes a world that lasts as long as the test, with no daemon running yet.
// Under -short it skips the test, since building and starting the programs takes time.
func For(t testing.TB) *World {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs the real programs, and -short is set")
	}
	if binDir == "" {
		t.Fatal("TestMain must call world.Main")
	}
	bin, err := built()
	if err != nil {
		t.Fatal(err)
	}
	// t.TempDir's long names would push the socket out of the home.
	dir, err := os.MkdirTemp("", "world")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	w, err := New(bin, dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			t.Logf("daemon logs:\n%s", w.Logs())
		}
	})
	return w
}
