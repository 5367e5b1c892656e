package faults

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// proc returns a counter from one of a process's files in /proc.
func (v *victim) proc(pid int, file, name string) (n int) {
	v.t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		v.t.Skipf("this kernel does not count that: %v", err)
	}
	_, rest, _ := strings.Cut(string(text), name+":")
	_, err = fmt.Sscan(rest, &n)
	v.must(err)
	return n
}

// wantNoLeak waits until the daemon has no more goroutines than at first.
func (v *victim) wantNoLeak(first rpc.StatusResult) (now rpc.StatusResult) {
	v.t.Helper()
	if !world.Eventually(func() bool { now = v.status(); return now.Goroutines > 0 && now.Goroutines <= first.Goroutines+2 }) {
		v.t.Fatalf("%d goroutines, and at first %d", now.Goroutines, first.Goroutines)
	}
	tasks, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", now.PID))
	for _, path := range tasks {
		if children, _ := os.ReadFile(path); len(children) > 0 {
			v.t.Errorf("the daemon has children: %s", children)
		}
	}
	return now
}

func TestManySessionsAndClientsSomeOfThemRude(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	sessions := v.history("ledger", 32, 1)
	v.must(sessions[0].Append(sessions[0].Exchange("Discuss the quokka.", strings.Repeat("Long. ", 5000))))
	v.must(v.Start())
	first := v.sync()
	get := frame(`{"id":1,"method":"memory/get","params":{"id":"` + call(v, rpc.MemorySearch, rpc.SearchParams{Query: "quokka"}).Hits[0].ID + `"}}`)

	// These stay open: it is for the daemon to be rid of them.
	for _, said := range []string{strings.Repeat(get, 60), strings.Repeat(get, 60), "Content-Le", "Content-Length: 16000000\r\n\r\n{"} {
		_, err := v.dial().Write([]byte(said))
		v.must(err)
	}
	wave := func() {
		var all sync.WaitGroup
		for s, tr := range sessions {
			var lines []string
			for range sample(8, 2) {
				lines = append(lines, tr.Exchange("Explain"+v.words(6), "Because"+v.words(20)))
			}
			all.Go(func() {
				for _, exchange := range lines {
					_, err := world.Call(v.World, rpc.HookEvent, rpc.Event{Name: rpc.EventPrompt, Agent: "claude", SessionID: tr.ID, Cwd: tr.Cwd, Prompt: "Explain " + word(s)})
					if err = cmp.Or(err, tr.Append(exchange)); err != nil {
						t.Error(err)
					}
				}
			})
			all.Go(func() {
				for n := range lines {
					if result, err := world.Call(v.World, rpc.MemorySearch, rpc.SearchParams{Query: "quokka " + word(s*n)}); err != nil || len(result.Hits) == 0 {
						t.Errorf("a search gave %d hits: %v", len(result.Hits), err)
					}
				}
			})
		}
		all.Wait()
		v.sync()
	}
	wave()
	warm := v.wantNoLeak(first)
	for range 3 {
		wave()
	}
	const slack = 16 << 20
	if last := v.wantNoLeak(first); last.HeapBytes == 0 || last.HeapBytes > warm.HeapBytes+slack {
		t.Errorf("the heap went from %d to %d bytes", warm.HeapBytes, last.HeapBytes)
	}
	v.wantAsClean()
}

func TestThousandsOfHookEventsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	tr := v.history("ledger", 1, 40)[0]
	v.must(v.Configure(`save_mode = "off"`))
	events := []string{rpc.EventPrompt, rpc.EventStop, rpc.EventStop, rpc.EventProbe}
	for range sample(5, 1) {
		v.must(v.Start())
		first := v.sync()
		descriptors := func() int {
			open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", first.PID))
			return len(open)
		}
		before := descriptors()
		for n := range sample(1000, 100) {
			call(v, rpc.HookEvent, rpc.Event{Name: events[n%4], Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd, Prompt: "go on"})
		}
		v.wantNoLeak(first)
		v.eventually("the descriptors are closed", func() bool { return descriptors() <= before+2 })
		v.must(v.Stop())
	}
	v.must(v.Start())
	v.wantAsClean()
}

// opens returns a function that lists the files of dir opened since the last call.
func (v *victim) opens(dir string) func() (names []string) {
	fd, err := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	v.must(err)
	v.t.Cleanup(func() { _ = syscall.Close(fd) })
	// The closes keep the kernel from merging one file's opens.
	_, err = syscall.InotifyAddWatch(fd, dir, syscall.IN_OPEN|syscall.IN_CLOSE)
	v.must(err)
	return func() (names []string) {
		events := make([]byte, 1<<20)
		n, _ := syscall.Read(fd, events)
		for events = events[:max(n, 0)]; len(events) > 0; {
			mask, end := binary.NativeEndian.Uint32(events[4:]), syscall.SizeofInotifyEvent+binary.NativeEndian.Uint32(events[12:])
			if mask == syscall.IN_OPEN {
				names = append(names, strings.TrimRight(string(events[syscall.SizeofInotifyEvent:end]), "\x00"))
			}
			events = events[end:]
		}
		return names
	}
}

func TestAnIdleDaemonOpensNoTranscriptAndBacksOffFromABadOne(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	dir := filepath.Dir(v.history("ledger", 100, 1)[0].Path)
	const bad = "bad.jsonl.zst"
	v.must(os.WriteFile(filepath.Join(dir, bad), []byte("\x28\xb5\x2f\xfd\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"), 0o600))
	v.must(v.Start())
	v.sync()
	v.must(v.Stop())
	opened := v.opens(dir)
	v.must(v.Start())
	v.eventually("status tells of the bad file", func() bool { return warns(v.status(), bad) })
	time.Sleep(6 * time.Second) // past a sweep
	// However slow the machine, each try waits four times as long as the last.
	if names := opened(); len(names) == 0 || len(names) > 8 || slices.ContainsFunc(names, func(name string) bool { return name != bad }) {
		t.Errorf("opened %q", names)
	}
	v.wantAsClean()
}

func TestAppendsToALargeFileCostOnlyTheirOwnBytes(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	tr := v.history("ledger", 1, 40)[0]
	progress := func(lines, each int) (text string) {
		for range lines {
			text += tr.Record("progress", world.Object{"data": strings.Repeat(".", each)})
		}
		v.must(tr.Append(text))
		return text
	}
	progress(10, 500_000)
	v.must(v.Configure(`save_mode = "off"`))
	v.must(v.Start())
	pid, appended := v.sync().PID, 0
	v.wantRest()
	before := v.proc(pid, "io", "rchar")
	for range 5 {
		appended += len(progress(200, 1000))
		call(v, rpc.HookEvent, rpc.Event{Name: rpc.EventStop, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd})
	}
	// This counts all that the daemon reads, database pages included.
	if read := v.proc(pid, "io", "rchar") - before; read < appended || read >= 2*appended {
		t.Errorf("read %d bytes for %d appended", read, appended)
	}
	v.wantAsClean()
}

func TestAWatchQueueThatOverflows(t *testing.T) {
	t.Parallel()
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	limit, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || limit > 200_000 {
		t.Skipf("cannot overflow a queue of %q events", text)
	}
	v := newVictim(t)
	tr := v.history("ledger", 1, 40)[0]
	v.must(v.Start())
	pid := v.sync().PID
	v.must(syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	// The kernel merges repeats, so two files take turns.
	noise := []string{tr.Path + ".a", tr.Path + ".b"}
	v.must(cmp.Or(os.WriteFile(noise[0], nil, 0o600), os.WriteFile(noise[1], nil, 0o600)))
	for n := range 2 * limit {
		v.must(os.Chmod(noise[n%2], 0o600))
	}
	late := v.session("elsewhere", "late")
	v.must(cmp.Or(tr.Append(tr.Exchange("Discuss the quokka.", "Done.")), late.Append(late.Exchange("Discuss the numbat.", "Done."))))
	v.must(syscall.Kill(pid, syscall.SIGCONT))
	v.eventually("the changes whose events were lost are found", func() bool { return v.finds("quokka") && v.finds("numbat") })
	v.wantAsClean()
}
