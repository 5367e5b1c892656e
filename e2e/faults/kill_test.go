package faults

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/index"
	"aforesaid/internal/delivery"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// A spree kills daemons until enough have died inside one phase of their work.
// What each leaves on disk shows where it was; a kill that misses is not counted.
type spree struct {
	*victim
	landed, kills, want int
}

func newSpree(t *testing.T, want int) *spree {
	s := &spree{victim: newVictim(t), want: sample(want, 2)}
	t.Cleanup(func() { t.Logf("%d of %d kills landed inside the phase", s.landed, s.kills) })
	return s
}

func (s *spree) more() bool {
	if s.kills > 20*s.want {
		s.t.Fatal("too few kills land")
	}
	return s.landed < s.want
}

func (s *spree) serve() *world.Process {
	daemon := s.Spawn("serve")
	s.t.Cleanup(func() { _ = daemon.Signal(os.Kill) })
	return daemon
}

// await is a closer watch than world.Eventually keeps.
func (s *spree) await(daemon *world.Process, sign func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(world.Patience); !sign(); time.Sleep(200 * time.Microsecond) {
		if daemon.Exited() {
			s.t.Fatalf("serve: %s", daemon.Wait())
		}
		if time.Now().After(deadline) {
			s.t.Fatal("the phase never began")
		}
	}
}

// strike kills the daemon at a seeded moment within the given time, and reports
// whether it died inside the phase.
func (s *spree) strike(daemon *world.Process, within time.Duration, inside func() bool) bool {
	s.t.Helper()
	time.Sleep(time.Duration(s.random.Int64N(int64(within) + 1)))
	s.must(daemon.Signal(os.Kill))
	if result := daemon.Wait(); result.Stderr != "" {
		s.t.Fatalf("serve: %s", result)
	}
	s.kills++
	landed := inside()
	if landed {
		s.landed++
	}
	return landed
}

// resume starts the daemon once more. A kill is no damage.
func (s *spree) resume() {
	s.t.Helper()
	s.must(s.Start())
	if warnings := s.sync().Warnings; len(warnings) > 0 {
		s.t.Fatalf("warnings: %q", warnings)
	}
}

func TestKillsDuringAnImport(t *testing.T) {
	t.Parallel()
	s := newSpree(t, 20)
	sessions, each := 20, 100
	s.history("ledger", sessions, each)
	want := s.cleanRun()
	for s.more() {
		s.must(os.RemoveAll(s.Home))
		// Each run must go on from what the last one stored.
		for stored := 0; stored < sessions*each*2/3 && s.more(); {
			log := s.path("memory.db-wal")
			const schema, step = 200 << 10, 800 << 10
			goal, polls := max(size(log), schema)+1+s.random.Int64N(step), 0
			daemon := s.serve()
			s.await(daemon, func() bool {
				polls++ // a checkpoint stops the log from growing
				return size(log) >= goal || polls%500 == 0 && s.status().Exchanges > stored
			})
			s.strike(daemon, time.Millisecond, func() bool {
				now := s.number("SELECT count(*) FROM memories")
				if now < stored {
					t.Fatalf("%d memories were stored, and now %d", stored, now)
				}
				stored = now
				return stored < sessions*each
			})
		}
		s.resume()
		s.wantSame(s.outcome(), want)
	}
}

func torn(path string) bool {
	data, err := os.ReadFile(path)
	end := len(data) - crc32.Size
	return err == nil && (end <= 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]))
}

// indexIsCurrent reports whether the index on disk has every change.
func (v *victim) indexIsCurrent() bool {
	dir := v.t.TempDir()
	v.must(os.CopyFS(dir, os.DirFS(v.path("index"))))
	ix, err := index.Open(dir)
	v.must(err)
	defer ix.Close()
	v.must(ix.Damage())
	return strings.HasSuffix(ix.Mark(), fmt.Sprint(" ", v.number("SELECT coalesce(max(seq), 0) FROM changes"), " ", v.number("SELECT value FROM meta WHERE key = 'erasures'")))
}

func TestKillsDuringAMerge(t *testing.T) {
	t.Parallel()
	s := newSpree(t, 20)
	tr := s.session("ledger", "long")
	for s.more() {
		s.must(s.Start())
		merging := func() bool {
			segments := s.glob("index/*/*.seg")
			return slices.ContainsFunc(segments[max(0, len(segments)-2):], torn)
		}
		// A batch's file is written at once, so one that stays incomplete is likely a merge's.
		var talked, quiet time.Time
		for deadline := time.Now().Add(world.Patience); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
			if !merging() || quiet.IsZero() {
				quiet = time.Now()
			} else if time.Since(quiet) > 2*time.Millisecond {
				break
			}
			if time.Since(talked) > 80*time.Millisecond {
				s.must(tr.Append(tr.Exchange("Explain", "Because"+s.words(1000)))) // so that a merge takes a while
				talked = time.Now()
			}
		}
		s.must(s.Kill())
		// With every batch on disk, only a merge can have been writing a segment.
		if s.kills++; s.indexIsCurrent() && slices.ContainsFunc(s.glob("index/*/*.seg"), torn) {
			s.landed++
		}
	}
	s.resume()
	s.wantAsClean()
}

func TestKillsDuringAPurge(t *testing.T) {
	t.Parallel()
	s := newSpree(t, 20)
	s.history("ledger", 3, 50)
	doomed := s.history("doomed", 2, 50)[0]
	s.must(doomed.Append(doomed.Exchange("Discuss the quokka.", "Done.")))
	s.resume()
	s.must(s.Stop())
	restore, purge := s.keep(s.Home), rpc.PurgeParams{Project: "doomed", Confirm: true}
	s.resume()
	began := time.Now()
	call(s.victim, rpc.ProjectPurge, purge)
	takes, want := time.Since(began), s.outcome()

	unfinished := func() bool {
		return s.number("SELECT (SELECT value FROM meta WHERE key = 'erasures') - (SELECT value FROM meta WHERE key = 'scrubbed')") > 0
	}
	for s.more() {
		restore()
		daemon := s.serve()
		s.eventually("the daemon answers", func() bool { return s.status().PID != 0 })
		s.sync()
		log, done := size(s.path("memory.db-wal")), make(chan struct{})
		go func() {
			defer close(done)
			_, _ = world.Call(s.World, rpc.ProjectPurge, purge) // the daemon dies
		}()
		s.await(daemon, func() bool { return size(s.path("memory.db-wal")) != log })
		landed := s.strike(daemon, takes*2/3, unfinished)
		<-done
		// The daemon that takes the purge up again is killed too.
		for again := 0; landed && again < 2 && s.more(); again++ {
			daemon = s.serve()
			s.await(daemon, func() bool { return s.status().PID != 0 })
			landed = s.strike(daemon, takes/3, unfinished)
		}
		committed := s.number("SELECT value FROM meta WHERE key = 'erasures'") > 0
		if s.resume(); !committed {
			call(s.victim, rpc.ProjectPurge, purge)
		}
		s.wantSame(s.outcome(), want)
		if left, err := s.FilesContaining("quokka"); err != nil || len(left) > 0 {
			t.Fatalf("purged text is in %v: %v", left, err)
		}
	}
}

func TestKillsDuringASpoolDrain(t *testing.T) {
	t.Parallel()
	s := newSpree(t, 20)
	spool, elsewhere := delivery.Spool(s.Home), filepath.Join(s.UserHome, "elsewhere")
	s.must(os.Mkdir(s.Home, 0o700))
	for sessions := 0; s.more(); {
		// Only its event can lead the daemon to one of these.
		for ; spool.Depth() < 60; sessions++ {
			tr := s.session("ledger", fmt.Sprint(sessions))
			tr.Path = filepath.Join(elsewhere, tr.ID+".jsonl")
			s.talk(tr, 2)
			event, _ := json.Marshal(rpc.Event{Name: rpc.EventStop, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd, Passive: true})
			s.must(spool.Put(tr.ID, time.Now(), event))
		}
		goal, daemon := spool.Depth()-1-s.random.IntN(5), s.serve()
		s.await(daemon, func() bool { return spool.Depth() <= goal })
		s.strike(daemon, 2*time.Millisecond, func() bool { return spool.Depth() > 0 })
	}
	s.resume()
	if counts := s.sync().Delivery; counts.Spooled+counts.Dropped.Count > 0 {
		t.Errorf("%+v", counts)
	}
	got := s.outcome()
	s.must(os.MkdirAll(filepath.Join(s.UserHome, ".claude"), 0o700))
	s.must(os.Rename(elsewhere, filepath.Join(s.UserHome, ".claude", "projects")))
	s.wantSame(got, s.cleanRun())
}
