package main

import (
	"fmt"
	"os"
	"time"

	"aforesaid/bench/speed/history"
	"aforesaid/internal/testenv/world"
)

// idle fills the history up to 15,000 files with sessions of one exchange.
func (b *bench) idle() error {
	const files, watched = 15_000, time.Minute
	voice := history.NewVoice(b.history.Seed + 3)
	for n := b.history.Files; n < files; n++ {
		t := b.Transcript(world.Claude, fmt.Sprint("short ", n), history.Dir(b.World, n%history.Projects))
		if _, err := os.Stat(t.Path); err == nil {
			continue
		}
		if err := t.Append(t.Exchange(voice.Prose(20), voice.Prose(60))); err != nil {
			return err
		}
	}
	daemon, err := b.ready()
	if err != nil {
		return err
	}
	time.Sleep(10 * time.Second)
	cpu, read := daemon.cpu(), daemon.bytesRead()
	time.Sleep(watched)
	report(fmt.Sprintf("idle, %d files", max(files, b.history.Files)), "%.3f%% CPU, %.0f MB anonymous, %d bytes read from any file in %v",
		100*float64(daemon.cpu()-cpu)/float64(watched), daemon.megabytes("RssAnon"), daemon.bytesRead()-read, watched)
	return nil
}
