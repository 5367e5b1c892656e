package watcher

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

// inEveryMode runs test under each way of learning of changes.
func inEveryMode(t *testing.T, test func(h *harness)) {
	t.Parallel()
	const quick = 20 * time.Millisecond
	modes := map[string]Options{
		"polling":     {WatchBudget: -1, SweepInterval: quick},
		"few watches": {WatchBudget: 2, SweepInterval: quick},
		"active only": {WatchActiveOnly: true, SweepInterval: quick},
	}
	if runtime.GOOS == "linux" {
		modes["events"] = eventsOnly
	}
	for name, opts := range modes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newHarness(t, opts, "home/root"))
		})
	}
}

func TestScanReportsEachChangeOnce(t *testing.T) {
	h := newHarness(t, Options{}, "root", "root/a", "single.txt", "absent")
	for _, name := range []string{"root/1.jsonl", "root/a/2.jsonl", "single.txt", "root/x.txt", "root/.git/x.jsonl", "root/a/node_modules/x.jsonl", "x.jsonl"} {
		h.append(name)
	}
	h.age("root/1.jsonl")
	h.AddFile(h.path("root/a/2.jsonl"))
	if got := h.scan(); len(got) != 3 {
		t.Fatalf("first scan: %v", got)
	}
	for root, want := range map[string]int{"root": 2, "root/a": 1, "single.txt": 1, "absent": 0} {
		if got, ok := h.Status().Files[h.path(root)]; !ok || got != want {
			t.Errorf("%s has %d files, want %d", root, got, want)
		}
	}
	if got := h.scan(); got != nil {
		t.Fatalf("nothing changed: %v", got)
	}

	h.append("twin")
	info, err := os.Stat(h.path("root/1.jsonl"))
	h.must(err)
	h.must(os.Chtimes(h.path("twin"), info.ModTime(), info.ModTime()))
	h.must(os.Rename(h.path("twin"), h.path("root/1.jsonl")))
	if got := h.scan(); runtime.GOOS != "windows" && (len(got) != 1 || got[0].Gone) {
		t.Fatalf("replaced by a file of the same size and time: %v", got)
	}

	h.setRoots("root/a")
	if got := h.scan(); got != nil {
		t.Fatalf("files of a dropped root are not gone: %v", got)
	}
}

func TestCancelledScanLosesNothing(t *testing.T) {
	h := newHarness(t, Options{}, "root")
	h.append("root/1.jsonl")
	h.append("root/a/2.jsonl")
	ctx, cancel := context.WithCancel(context.Background())
	h.tree.opts.Match = func(string) bool { cancel(); return true }
	if err := h.Scan(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if got := h.scan(); len(got) != 2 {
		t.Fatalf("got %v", got)
	}
}

func TestFoldersAppearMoveAndReturn(t *testing.T) {
	inEveryMode(t, func(h *harness) {
		h.run()
		h.follows("home/root/a/b/1.jsonl")
		h.must(os.Rename(h.path("home/root/a"), h.path("home/root/c")))
		h.sees("home/root/a/b/1.jsonl")
		h.follows("home/root/c/b/1.jsonl")
		for _, folder := range []string{"home/root/c", "home/root", "home"} {
			h.must(os.RemoveAll(h.path(folder)))
			h.follows("home/root/c/b/2.jsonl")
			h.sees("home/root/c/b/1.jsonl")
		}
		h.must(os.RemoveAll(h.path("home")))
		h.sees("home/root/c/b/2.jsonl")
		h.setRoots("other")
		h.follows("other/3.jsonl")
	})
}

func TestAWatchedRootNeedsNoWatchOnItsParent(t *testing.T) {
	h := newHarness(t, eventsOnly, "home/root")
	h.append("home/neighbour")
	h.run()
	for range 20 { // a new folder often gets the inode of the one before
		h.follows("home/root/a.jsonl")
		h.must(h.treeLock.Acquire(t.Context()))
		watched := h.tree.watches.has(h.path("home"))
		h.treeLock.Release()
		if watched {
			t.Fatal("the root's parent is watched, so each write to a neighbour is an event")
		}
		h.must(os.RemoveAll(h.path("home/root")))
	}
}

func TestAFolderIsReplacedWhileAFileInItIsOpen(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not remove an open file")
	}
	h := newHarness(t, Options{SweepInterval: 20 * time.Millisecond}, "root", "other")
	h.append("outside/linked/a.jsonl")
	h.link("outside/linked", "other/link")
	h.run()
	for real, reported := range map[string]string{"root": "root", "outside/linked": "other/link"} {
		h.append(real + "/a.jsonl")
		h.sees(reported + "/a.jsonl")
		open, err := os.Open(h.path(real + "/a.jsonl"))
		h.must(err)
		t.Cleanup(func() { h.must(open.Close()) })
		h.must(os.RemoveAll(h.path(real)))
		h.sees(reported + "/a.jsonl")
		h.append(real + "/b.jsonl")
		h.sees(reported + "/b.jsonl")
	}
}

func TestRandomChangesConverge(t *testing.T) {
	inEveryMode(t, func(h *harness) {
		h.run()
		random := rand.New(rand.NewPCG(1, 2))
		folder := func() string { return fmt.Sprintf("home/root/%d/%d", random.IntN(3), random.IntN(3)) }
		for range 8 {
			for range 40 {
				from, to := folder(), folder()
				if random.IntN(2) == 0 {
					from, to = from[:len(from)-2], to[:len(to)-2]
				}
				switch random.IntN(5) {
				case 0:
					h.must(os.RemoveAll(h.path(from)))
				case 1:
					_ = os.Rename(h.path(from), h.path(to)) // often impossible, which is fine
				default:
					h.append(folder() + "/f.jsonl")
				}
				time.Sleep(time.Duration(random.IntN(1000)) * time.Microsecond)
			}
			for i := range 9 {
				h.sees(fmt.Sprintf("home/root/%d/%d/f.jsonl", i/3, i%3))
			}
		}
	})
}

func TestFilesInBrandNewFolders(t *testing.T) {
	inEveryMode(t, func(h *harness) {
		h.run()
		for i := range 200 {
			h.append(fmt.Sprintf("home/root/%d/sub/f.jsonl", i))
		}
		h.until("all files", func() bool { return h.Status().Files[h.path("home/root")] == 200 })
	})
}

func TestAddFile(t *testing.T) {
	inEveryMode(t, func(h *harness) {
		h.run()
		for _, name := range []string{"elsewhere/deep/log.txt", "home/root/unmatched.txt"} {
			h.AddFile(h.path(name))
			h.follows(name)
			h.must(os.Remove(h.path(name)))
			h.sees(name)
			h.follows(name)
		}
	})
}

func TestSymbolicLinks(t *testing.T) {
	inEveryMode(t, func(h *harness) {
		h.append("out/folder/1.jsonl")
		h.append("home/root/own/2.jsonl")
		h.link("out/folder", "home/root/linked")
		h.link("out/folder", "home/root/linked-again")
		h.link("out/later.txt", "home/root/file.jsonl")
		h.link("home/root/own", "home/root/alias")
		h.link("home/root", "out/folder/back")
		h.link(".", "home/root/up")
		h.link("home/root/loop", "home/root/loop")
		h.run()
		h.follows("home/root/linked/1.jsonl")
		h.follows("home/root/linked/new/3.jsonl")
		h.follows("home/root/file.jsonl")
		h.follows("home/root/own/2.jsonl")
		h.scan()
		if got := h.Status().Files[h.path("home/root")]; got != 4 {
			h.t.Errorf("%d files, want 4", got)
		}
		h.must(os.Remove(h.path("home/root/linked-again")))
		h.must(os.Remove(h.path("home/root/linked")))
		h.sees("home/root/linked/1.jsonl")
		h.must(os.Remove(h.path("home/root/file.jsonl")))
		h.sees("home/root/file.jsonl")
	})
}

func TestLinkedRootAndRenamedAncestor(t *testing.T) {
	h := newHarness(t, Options{SweepInterval: 20 * time.Millisecond}, "link/root")
	h.link("a/b/c", "link")
	if got := Resolve(h.path("link/root/1.jsonl")); got != h.path("a/b/c/root/1.jsonl") {
		t.Errorf("Resolve = %s", got)
	}
	h.run()
	h.follows("a/b/c/root/1.jsonl")
	h.must(os.Rename(h.path("a"), h.path("z")))
	h.sees("a/b/c/root/1.jsonl")
	h.follows("a/b/c/root/2.jsonl")
}

func TestUnreadableFolderIsNotGone(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("needs a user whom permissions bind")
	}
	h := newHarness(t, Options{}, "root")
	h.append("root/a/b/1.jsonl")
	h.scan()
	h.must(os.Chmod(h.path("root/a"), 0))
	got, status := h.scan(), h.Status()
	h.must(os.Chmod(h.path("root/a"), 0o700))
	if got != nil || len(status.Unreadable) != 1 {
		t.Fatalf("got %v, %+v", got, status)
	}
	if got := h.scan(); got != nil {
		t.Fatalf("readable again: %v", got)
	}
}

// dropEvents makes watches succeed but deliver nothing.
func (h *harness) dropEvents() {
	h.tree.watches.register = func(*fsnotify.Watcher, string) error { return nil }
}

func TestErrorCausesRescan(t *testing.T) {
	h := newHarness(t, eventsOnly, "root")
	h.dropEvents()
	h.run()
	h.append("root/1.jsonl")
	h.tree.watches.source.Errors <- fsnotify.ErrEventOverflow
	h.sees("root/1.jsonl")
}

func TestTimersCoverSilentWatches(t *testing.T) {
	for name, opts := range map[string]Options{
		"rescan":      {RescanInterval: 20 * time.Millisecond, SweepInterval: time.Hour},
		"poll active": {PollActive: true, PollInterval: 20 * time.Millisecond, SweepInterval: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, opts, "root")
			h.dropEvents()
			h.append("root/1.jsonl")
			h.run()
			h.follows("root/1.jsonl")
		})
	}
}

func TestActiveOnlyKeepsToItsBudget(t *testing.T) {
	h := newHarness(t, Options{WatchActiveOnly: true, WatchBudget: 3, SweepInterval: 20 * time.Millisecond}, "root")
	h.tree.opts.costsPerFolder = false // Windows counts in its own way, which the next test covers
	h.append("root/old/1.jsonl")
	h.append("root/new/2.jsonl")
	h.age("root", "root/old", "root/old/1.jsonl", "root/new")
	h.run()
	watchesOnly := func(name string) {
		h.until("one watch, on "+name, func() bool {
			list := h.tree.watches.source.WatchList()
			return len(list) == 1 && list[0] == h.path(name)
		})
	}
	watchesOnly("root/new")
	h.follows("root/old/1.jsonl")
	watchesOnly("root/old")
	if status := h.Status(); status.Polling {
		t.Errorf("polling by design is no fault: %+v", status)
	}
}

func TestWindowsWatchesABoundedNumberOfFoldersHoweverOld(t *testing.T) {
	opts := Options{SweepInterval: 20 * time.Millisecond}.withDefaults("windows")
	h := newHarness(t, opts, "root")
	for i := range 2 * opts.WatchBudget {
		h.append(fmt.Sprintf("root/%d/f.jsonl", i))
		h.age(fmt.Sprintf("root/%d", i), fmt.Sprintf("root/%d/f.jsonl", i))
	}
	h.age("root")
	h.run()
	watched := func() []string { return h.tree.watches.source.WatchList() }
	h.until("128 watches", func() bool { return len(watched()) == 128 })
	h.follows("root/0/f.jsonl")
	h.until("the changed folder has a watch", func() bool { return len(watched()) == 128 && slices.Contains(watched(), h.path("root/0")) })
	if status := h.Status(); status.Polling {
		t.Errorf("polling by design is no fault: %+v", status)
	}
}

func TestAnAddedFileIsCheckedWhenItsFolderGainsAWatch(t *testing.T) {
	opts := eventsOnly
	opts.WatchActiveOnly = true
	h := newHarness(t, opts, "root")
	h.append("root/1.jsonl")
	h.AddFile(h.path("root/added.txt"))
	h.tree.watches.register = func(source *fsnotify.Watcher, path string) error {
		return errors.Join(os.WriteFile(h.path("root/added.txt"), []byte("just before the watch"), 0o600), source.Add(path))
	}
	h.run()
	if _, err := os.Stat(h.path("root/added.txt")); err != nil {
		t.Fatal("the folder got no watch:", err)
	}
	h.sees("root/added.txt")
}

func TestThousandsOfFoldersWithoutWatches(t *testing.T) {
	if testing.Short() {
		t.Skip("makes 3,000 folders")
	}
	disk := newHarness(t, Options{})
	for i := range 3000 {
		disk.append(fmt.Sprintf("%d/f.jsonl", i))
		disk.age(fmt.Sprint(i), fmt.Sprintf("%d/f.jsonl", i))
	}
	for advice, fail := range map[string]func(*watches){
		"ulimit": func(w *watches) {
			w.create = func() (*fsnotify.Watcher, error) { return nil, syscall.EMFILE }
		},
		"max_user_watches": func(w *watches) {
			w.register = func(*fsnotify.Watcher, string) error { return syscall.ENOSPC }
		},
	} {
		for _, sweep := range []time.Duration{time.Hour, 100 * time.Millisecond} {
			t.Run(fmt.Sprint(advice, " ", sweep), func(t *testing.T) {
				h := newHarness(t, Options{PollInterval: 20 * time.Millisecond, SweepInterval: sweep})
				h.dir = disk.dir
				h.setRoots(".")
				fail(h.tree.watches)
				h.append("7/f.jsonl")
				h.run()
				if s := h.Status(); !s.Polling || !strings.Contains(s.Reason, advice) || s.Files[h.dir] < 3000 {
					t.Errorf("status: %+v", s)
				}
				h.follows("7/f.jsonl")
				h.follows("7/new.jsonl")
				if sweep < time.Hour {
					h.follows("2999/f.jsonl")
					h.follows("1500/sub/new.jsonl")
				}
			})
		}
	}
}

func TestSkippedFolderIsNotSearched(t *testing.T) {
	h := newHarness(t, Options{SkipFolder: func(path string) bool { return filepath.Base(path) == "other" }}, "root")
	h.append("root/a/1.jsonl")
	h.append("root/other/deep/2.jsonl")
	if got := h.scan(); len(got) != 1 || filepath.Base(got[0].Path) != "1.jsonl" {
		t.Fatalf("got %v", got)
	}
}

func TestAFolderThatStopsAnsweringKeepsItsFilesAndStopsNoOther(t *testing.T) {
	var callsLeft atomic.Int64
	h := newHarness(t, Options{Limit: func(path string, call func()) error {
		if strings.Contains(path, "slow") && callsLeft.Add(-1) < 0 {
			return os.ErrDeadlineExceeded
		}
		call()
		return nil
	}}, "slow", "root")
	h.link("elsewhere", "slow/link")
	// The folder stops at each point of a scan in turn.
	for calls := int64(0); callsLeft.Load() <= 0 || calls == 0; calls++ {
		h.append("slow/a/1.jsonl")
		h.append("elsewhere/2.jsonl")
		h.append("root/3.jsonl")
		callsLeft.Store(calls)
		files := h.scan()
		if slices.ContainsFunc(files, func(f File) bool { return f.Gone }) || !slices.ContainsFunc(files, func(f File) bool { return f.Path == h.path("root/3.jsonl") }) {
			t.Fatalf("after %d calls: %v", calls, files)
		}
		left := callsLeft.Swap(1 << 20)
		h.scan()
		h.sees("slow/a/1.jsonl")
		h.sees("slow/link/2.jsonl")
		callsLeft.Store(left)
	}
}

func TestWhatALateFolderHeldIsFoundUnasked(t *testing.T) {
	var answers atomic.Bool
	h := newHarness(t, Options{SweepInterval: 10 * time.Millisecond, Limit: func(path string, call func()) error {
		if strings.Contains(path, "slow") && !answers.Load() {
			return os.ErrDeadlineExceeded
		}
		call()
		return nil
	}}, "root")
	h.append("root/slow/1.jsonl")
	h.age("root/slow", "root")
	h.run()
	answers.Store(true)
	h.sees("root/slow/1.jsonl")
}
