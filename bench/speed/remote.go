package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"aforesaid/bench/speed/history"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// remote sends the history to a folder, has a new machine take it, and then adds one exchange at a time.
func (b *bench) remote() (err error) {
	dir := filepath.Join(b.dir, "remote")
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	add := rpc.RemoteAddParams{Name: "bench", URL: filepath.Join(dir, "carried"), KeyFile: filepath.Join(dir, "key"), Confirm: true}
	if _, err := b.ready(); err != nil {
		return err
	}
	// A run that was killed has left both.
	_, _ = world.Call(b.World, rpc.RemoteRemove, rpc.RemoteRemoveParams{Name: add.Name})
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	sending, err := join(b.World, add)
	if err != nil {
		return err
	}
	defer func() {
		_, removeErr := world.Call(b.World, rpc.RemoteRemove, rpc.RemoteRemoveParams{Name: add.Name})
		err = errors.Join(err, removeErr)
	}()
	sizes, err := fileSizes(add.URL)
	if err != nil {
		return err
	}
	report("first sync, sending", "%.1f s; %d segments, %.0f MB", sending.Seconds(), len(sizes), float64(newBytes(sizes, nil))/1e6)

	if err := os.Mkdir(filepath.Join(dir, "user"), 0o700); err != nil {
		return err
	}
	other, err := world.New(b.Binaries, filepath.Join(dir, "user"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, other.Close()) }()
	if err := b.newMachine(other, add); err != nil {
		return err
	}
	return b.oneAtATime(other, add.URL)
}

// join adds the remote, and returns how long its first sync took.
func join(w *world.World, add rpc.RemoteAddParams) (time.Duration, error) {
	start := time.Now()
	_, err := world.Call(w, rpc.RemoteAdd, add)
	err = errors.Join(err, syncRemote(w))
	return time.Since(start), err
}

// syncRemote has no time limit, unlike the calls of tests.
func syncRemote(w *world.World) error {
	client, err := rpc.Dial(context.Background(), w.Home)
	if err != nil {
		return err
	}
	defer client.Close()
	result, err := rpc.RemoteSync.Call(context.Background(), client, rpc.RemoteSyncParams{})
	for _, remote := range result.Remotes {
		if remote.Trouble != "" {
			err = errors.New(remote.Trouble)
		}
	}
	return err
}

func (b *bench) newMachine(other *world.World, add rpc.RemoteAddParams) error {
	if err := other.Start(); err != nil {
		return err
	}
	took, joinErr := join(other, add)
	ours, oursErr := world.Call(b.World, rpc.Status, rpc.Empty{})
	theirs, err := world.Call(other, rpc.Status, rpc.Empty{})
	if err := errors.Join(joinErr, oursErr, err); err != nil || theirs.Exchanges != ours.Exchanges || theirs.Observations != ours.Observations {
		return errors.Join(err, fmt.Errorf("%d of %d exchanges arrived", theirs.Exchanges, ours.Exchanges))
	}
	daemon := process(theirs.PID)
	peak := daemon.megabytes("VmHWM")
	report("first sync, new machine", "%.1f s (%.1f s of CPU); peak %.0f MB resident", took.Seconds(), daemon.cpu().Seconds(), peak)
	if b.importSeconds > 0 {
		report("", "%.2f times the first import's time, and %.2f times its memory", took.Seconds()/b.importSeconds, peak/b.importMegabytes)
	}
	return nil
}

// oneAtATime counts all that is written to the remote, compaction included, and then lets the daemons sync unasked.
func (b *bench) oneAtATime(other *world.World, carried string) error {
	const exchanges, unasked = 200, 3
	voice := history.NewVoice(b.history.Seed + 5)
	t := b.Transcript(world.Claude, fmt.Sprint("synced ", time.Now()), history.Dir(b.World, 0))
	defer func() { _ = os.Remove(t.Path) }() // it is no part of the history
	var kilobytes timings
	var total int64
	before, err := fileSizes(carried)
	for i := 0; i < exchanges && err == nil; i++ {
		err = errors.Join(t.Append(voice.Session(t, 0, 1, func(history.Exchange) {})), syncRemote(b.World))
		after, sizesErr := fileSizes(carried)
		written := newBytes(after, before)
		kilobytes, total, before, err = append(kilobytes, float64(written)/1000), total+written, after, errors.Join(err, sizesErr)
	}
	if err != nil {
		return err
	}
	report("one new exchange", "p50 %.1f KB; mean %.1f KB with compaction; %d segments afterwards", kilobytes.percentile(50), float64(total)/1000/exchanges, len(before))

	for i := range unasked {
		word, start := fmt.Sprint("unasked", i), time.Now()
		if err := t.Append(t.Exchange("Find "+word, "Done.")); err != nil {
			return err
		}
		arrived := world.Eventually(func() bool {
			time.Sleep(200 * time.Millisecond)
			found, _ := world.Call(other, rpc.MemorySearch, rpc.SearchParams{Query: word, K: 1}) // a failure finds nothing
			return len(found.Hits) > 0
		})
		if !arrived {
			return errors.New("an exchange never arrived")
		}
		report("searchable there, unasked", "%.0f s", time.Since(start).Seconds())
	}
	return nil
}

func fileSizes(dir string) (map[string]int64, error) {
	sizes := map[string]int64{}
	return sizes, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			sizes[path] = info.Size()
		}
		return err
	})
}

func newBytes(now, before map[string]int64) (total int64) {
	for path, size := range now {
		if _, known := before[path]; !known {
			total += size
		}
	}
	return total
}
