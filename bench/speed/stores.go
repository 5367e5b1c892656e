package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"aforesaid/bench/speed/history"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// stores measures what one new message in OpenCode's database costs the daemon, at two sizes.
func (b *bench) stores() error {
	for _, megabytes := range []int64{10, 1000} {
		if err := b.store(megabytes); err != nil {
			return err
		}
	}
	return nil
}

// store has a user of its own, whose only history is the database.
func (b *bench) store(megabytes int64) (err error) {
	dir, err := os.MkdirTemp(b.dir, "store")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	w, err := world.New(b.Binaries, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	s := storeWriter{OpenCode: w.OpenCode(), voice: history.NewVoice(1), world: w}
	if s.Err != nil {
		return s.Err
	}
	defer s.Close()
	for range 500 {
		s.outputs = append(s.outputs, s.voice.Log(1500))
	}
	for size := int64(0); size < megabytes*1e6 && s.Err == nil; {
		s.session(10)
		s.Err = errors.Join(s.Err, s.QueryRow("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&size))
	}
	sessions := s.sessions
	usual, long := s.session(10), s.session(250)
	if err := errors.Join(s.Err, w.Start()); err != nil {
		return err
	}
	daemon, err := importAll(w)
	if err != nil {
		return err
	}
	report(fmt.Sprintf("OpenCode, %d MB", megabytes), "%d sessions, imported in %.1f s of CPU", sessions, daemon.cpu().Seconds())
	return errors.Join(s.changes(daemon, "  a message after 10 exchanges", usual), s.changes(daemon, "  a message after 250", long))
}

// importAll waits for longer than one call may take.
func importAll(w *world.World) (process, error) {
	for {
		status, err := world.Call(w, rpc.Status, rpc.Empty{})
		if err == nil && !status.Import.Active {
			status, err = world.Call(w, rpc.IngestSync, rpc.Empty{})
			return process(status.PID), err
		} else if err != nil {
			return 0, err
		}
		time.Sleep(time.Second)
	}
}

type storeWriter struct {
	*world.OpenCode
	world    *world.World
	voice    *history.Voice
	sessions int
	// outputs are used again and again, since making them is slow.
	outputs []string
}

// session writes one whose bytes are mostly tools' output, as in real ones.
func (s *storeWriter) session(exchanges int) string {
	s.sessions++
	id := fmt.Sprintf("ses_%026d", s.sessions)
	s.Do("BEGIN")
	s.Begin(id, history.Dir(s.world, s.sessions%history.Projects), s.voice.Prose(5))
	for range exchanges {
		s.Say(id, "user", s.voice.Prose(30))
		for range 4 {
			s.Say(id, "assistant", s.voice.Prose(30), s.Command("make "+s.voice.Prose(2), s.outputs[s.voice.IntN(len(s.outputs))], 0))
		}
	}
	s.Do("COMMIT")
	return id
}

// changes counts all that the daemon does until it is quiet again. Searching would add to that, so the wait is timed apart.
func (s *storeWriter) changes(daemon process, what, session string) error {
	const runs, quiet = 10, 3 * time.Second
	var cpu, wait timings
	// What follows an import, such as merging the index, is no cost of the change.
	for before := time.Duration(0); daemon.cpu()-before > 30*time.Millisecond; time.Sleep(5 * quiet) {
		before = daemon.cpu()
	}
	read := daemon.bytesRead()
	for range runs {
		before := daemon.cpu()
		s.Say(session, "user", s.voice.Prose(30))
		time.Sleep(quiet)
		cpu.add(daemon.cpu() - before)
	}
	read = (daemon.bytesRead() - read) / runs
	for n := range 4 * runs {
		word := fmt.Sprintf("zq%sx%d", session[len(session)-4:], n)
		s.Say(session, "user", word)
		start := time.Now()
		if !world.Eventually(func() bool {
			found, _ := world.Call(s.world, rpc.MemorySearch, rpc.SearchParams{Query: word})
			return slices.ContainsFunc(found.Hits, func(hit rpc.Hit) bool { return strings.Contains(hit.Snippet, word) })
		}) {
			return errors.Join(s.Err, errors.New("a new message was never found"))
		}
		wait.add(time.Since(start))
	}
	report(what, "%.0f ms of CPU, %.1f MB read; searchable in %v", cpu.percentile(50), float64(read)/1e6, wait)
	return s.Err
}
