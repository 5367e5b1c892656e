package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"aforesaid/bench/speed/history"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// forget erases a session from the middle of the history, and then memories from all
// over it, which has most of the index rewritten.
func (b *bench) forget() error {
	if _, err := b.ready(); err != nil {
		return err
	}
	list, err := world.Call(b.World, rpc.SessionList, rpc.SessionListParams{Brief: true})
	if err != nil {
		return err
	}
	session := rpc.ForgetParams{SessionID: list.Sessions[len(list.Sessions)/2].SessionID, Confirm: true}
	if err := b.timeErasure("forget one session", session); err != nil {
		return err
	}
	scattered, voice := rpc.ForgetParams{Confirm: true}, history.NewVoice(b.history.Seed+4)
	for range 50 {
		found, err := world.Call(b.World, rpc.MemorySearch, rpc.SearchParams{Query: voice.Prose(20), K: 1})
		if err != nil {
			return err
		}
		for _, hit := range found.Hits {
			scattered.IDs = append(scattered.IDs, hit.ID)
		}
	}
	return b.timeErasure(fmt.Sprintf("forget %d scattered memories", len(scattered.IDs)), scattered)
}

func (b *bench) timeErasure(what string, params rpc.ForgetParams) error {
	daemon, err := b.ready()
	if err != nil {
		return err
	}
	client, err := rpc.Dial(context.Background(), b.Home) // with no time limit
	if err != nil {
		return err
	}
	defer client.Close()
	var took, cpu time.Duration
	done := make(chan error, 1)
	go func() {
		start, before := time.Now(), daemon.cpu()
		_, err := rpc.MemoryForget.Call(context.Background(), client, params)
		took, cpu = time.Since(start), daemon.cpu()-before
		done <- err
	}()

	voice := history.NewVoice(b.history.Seed + 3)
	// In a project of its own it is the only session, so the waiting costs the daemon little.
	name := fmt.Sprint("meanwhile-", time.Now().UnixNano())
	t := b.Transcript(world.Claude, name, filepath.Join(filepath.Dir(history.Dir(b.World, 0)), name))
	defer func() { _ = os.Remove(t.Path) }() // it is no part of the history
	var stored timings
	var prompts series
	for i := 0; err == nil && (i == 0 || len(done) == 0); i++ {
		start, about := time.Now(), b.sampled(i)
		err = errors.Join(t.Append(t.Exchange(voice.Prose(20), voice.Prose(100))), b.awaitStored(t, i+1))
		stored.add(time.Since(start))
		err = errors.Join(err, b.ask(&prompts, about, voice.Restate(about.Prompt, promptWords)))
		time.Sleep(50 * time.Millisecond)
	}
	if err := errors.Join(err, <-done); err != nil {
		return err
	}
	report(what, "%.2f s (%.2f s of CPU)", took.Seconds(), cpu.Seconds())
	if b.importSeconds > 0 {
		report("", "%.3f times the first import", took.Seconds()/b.importSeconds)
	}
	report("", "meanwhile, the longest of %d: append to stored %.0f ms, prompt hook %.0f ms", len(stored), slices.Max(stored), slices.Max(prompts.hook))
	return nil
}

// awaitStored returns once the database has that many of the transcript's exchanges.
func (b *bench) awaitStored(t *world.Transcript, exchanges int) error {
	for deadline := time.Now().Add(world.Patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		list, err := world.Call(b.World, rpc.SessionList, rpc.SessionListParams{Cwd: t.Cwd})
		if err != nil || slices.ContainsFunc(list.Sessions, func(s rpc.Session) bool { return s.SessionID == t.ID && s.Exchanges >= exchanges }) {
			return err
		}
	}
	return fmt.Errorf("exchange %d was never stored", exchanges)
}
