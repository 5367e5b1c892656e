package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// start runs the daemon, on an empty home if fresh is set.
func (b *bench) start(fresh bool) (daemon process, err error) {
	if fresh {
		err = errors.Join(b.Stop(), os.RemoveAll(b.Home))
	}
	if err == nil && !rpc.Running(b.Home) {
		err = b.Start()
	}
	status, failure := world.Call(b.World, rpc.Status, rpc.Empty{})
	return process(status.PID), errors.Join(err, failure)
}

// sync has no time limit, unlike the calls of tests.
func (b *bench) sync() (rpc.StatusResult, error) {
	client, err := rpc.Dial(context.Background(), b.Home)
	if err != nil {
		return rpc.StatusResult{}, err
	}
	defer client.Close()
	return rpc.IngestSync.Call(context.Background(), client, rpc.Empty{})
}

// ready returns a daemon that has the whole history, and has finished its background work.
func (b *bench) ready() (process, error) {
	daemon, err := b.start(false)
	if err == nil {
		_, err = b.sync()
	}
	for before := time.Duration(0); err == nil && daemon.cpu()-before > 10*time.Millisecond; time.Sleep(2 * time.Second) {
		before = daemon.cpu()
	}
	return daemon, err
}

// awaitHit returns once a search finds a memory of the session.
func (b *bench) awaitHit(query, session string, every time.Duration) error {
	for deadline := time.Now().Add(world.Patience); time.Now().Before(deadline); time.Sleep(every) {
		found, err := world.Call(b.World, rpc.MemorySearch, rpc.SearchParams{Query: query, K: 3})
		if err != nil || slices.ContainsFunc(found.Hits, func(hit rpc.Hit) bool { return hit.SessionID == session }) {
			return err
		}
	}
	return fmt.Errorf("%q was never found", query)
}

func (b *bench) firstImport() error {
	if err := errors.Join(b.Stop(), os.RemoveAll(b.Home)); err != nil {
		return err
	}
	start := time.Now()
	daemon, err := b.start(false)
	if err == nil {
		err = b.awaitHit(b.history.Newest.Prompt, b.history.Newest.Session, 20*time.Millisecond)
	}
	if err != nil {
		return err
	}
	report("newest history searchable", "%.2f s", time.Since(start).Seconds())

	var status rpc.StatusResult
	done := make(chan error)
	go func() {
		var err error
		status, err = b.sync()
		done <- err
	}()
	var anonymous float64
	for importing := true; importing; {
		select {
		case err = <-done:
			importing = false
		case <-time.After(50 * time.Millisecond):
			anonymous = max(anonymous, daemon.megabytes("RssAnon"))
		}
	}
	seconds := time.Since(start).Seconds()
	if err != nil || status.Exchanges != b.history.Exchanges {
		return errors.Join(err, fmt.Errorf("%d exchanges were stored", status.Exchanges))
	}
	b.importSeconds, b.importMegabytes = seconds, daemon.megabytes("VmHWM")
	report("first import", "%.1f s (%.1f s of CPU); peak %.0f MB resident, %.0f MB anonymous", seconds, daemon.cpu().Seconds(), b.importMegabytes, anonymous)
	if b.blugeSeconds > 0 {
		report("", "%.2f times Bluge alone", seconds/b.blugeSeconds)
	}
	return nil
}
