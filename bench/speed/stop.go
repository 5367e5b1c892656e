package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"aforesaid/bench/speed/history"
	"aforesaid/internal/testenv/world"
)

// recount is what a save hook without a daemon does at every stop.
const recount = `
import json, sys
count = 0
for line in open(json.load(sys.stdin)["transcript_path"]):
    record = json.loads(line)
    count += record["type"] == "user" and isinstance(record["message"]["content"], str)
print(count)`

// stops adds three long sessions to the history, so it follows the steps that need the plain one.
func (b *bench) stops() error {
	const runs = 200
	voice := history.NewVoice(b.history.Seed + 2)
	for _, megabytes := range []int{1, 50, 200} {
		t := b.Transcript(world.Claude, fmt.Sprint("long ", time.Now()), history.Dir(b.World, 0))
		for size := 0; size < megabytes*1e6; {
			text := voice.Session(t, 0, 20, func(history.Exchange) {})
			if size += len(text); t.Append(text) != nil {
				return errors.New("cannot write " + t.Path)
			}
		}
		daemon, err := b.ready()
		if err != nil {
			return err
		}
		payload, err := json.Marshal(t.Payload("Stop", nil))
		var hook timings
		for i := 0; err == nil && i < runs; i++ {
			time.Sleep(20 * time.Millisecond) // the last turn is indexed meanwhile, as it would be
			if err = t.Append(voice.Session(t, 0, 1, func(history.Exchange) {})); err == nil {
				_, err = b.timed(&hook, payload, b.Hook)
			}
		}
		if err != nil {
			return err
		}
		report(fmt.Sprintf("Stop hook, %d MB and a new turn", megabytes), "%v", hook)
		switch megabytes {
		case 50:
			err = b.recount(payload, hook)
		case 200:
			err = b.appends(daemon, t, voice)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) recount(payload []byte, hook timings) error {
	// A version manager's shim would add its own time.
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	var script timings
	for i := 0; err == nil && i < 9; i++ {
		_, err = b.timed(&script, payload, string(python), "-c", recount)
	}
	if err != nil {
		return fmt.Errorf("python3: %w", err)
	}
	report("", "Python recounts it in %.0f ms, %.0f times as long", script.percentile(50), script.percentile(50)/hook.percentile(50))
	return nil
}

func (b *bench) appends(daemon process, t *world.Transcript, voice *history.Voice) error {
	const runs = 200
	if _, err := b.ready(); err != nil {
		return err
	}
	var searchable timings
	for i := range runs {
		word := fmt.Sprintf("appended%dx%d", time.Now().Unix(), i)
		start := time.Now()
		if err := errors.Join(t.Append(t.Exchange(word+" "+voice.Prose(20), voice.Prose(100))), b.awaitHit(word, t.ID, 2*time.Millisecond)); err != nil {
			return err
		}
		searchable.add(time.Since(start))
	}
	report("append to searchable, 200 MB", "%v", searchable)

	if _, err := b.ready(); err != nil {
		return err
	}
	before, appended := daemon.bytesRead(), 0
	for range runs {
		text := t.Exchange(voice.Prose(20), voice.Prose(100))
		if appended += len(text); t.Append(text) != nil {
			return errors.New("cannot write " + t.Path)
		}
		time.Sleep(20 * time.Millisecond)
	}
	report("", "%d KB appended; the daemon read %d KB, its database included", appended/1e3, (daemon.bytesRead()-before)/1e3)
	return nil
}
