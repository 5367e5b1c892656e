package main

import (
	"bytes"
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

// The sizes that are compared, in calls of one exchange or exchanges of one session.
const fewSteps, manySteps = 50, 5000

// cost is what the daemon spends on one job. Unlike the time that passes, it
// hardly depends on what else the machine is doing.
type cost struct{ milliseconds, kilobytes float64 }

func (c cost) String() string {
	return fmt.Sprintf("%.1f ms of CPU, %.0f KB written", c.milliseconds, c.kilobytes)
}

func reportGrowth(what string, small, large cost) {
	report(what, "%v against %v; %.1f and %.1f times", large, small, large.milliseconds/small.milliseconds, large.kilobytes/max(small.kilobytes, 1e-3))
}

// spent returns the mean cost of a job, with the background work that it causes.
func (b *bench) spent(runs int, job func() error) (cost, error) {
	daemon, err := b.ready()
	cpu, written := daemon.cpu(), daemon.bytesWritten()
	for i := 0; err == nil && i < runs; i++ {
		err = job()
	}
	return cost{(daemon.cpu() - cpu).Seconds() * 1000 / float64(runs), float64(daemon.bytesWritten()-written) / 1e3 / float64(runs)}, err
}

// appendCost appends lines that hold a new word, and waits each time for that to reach the vault,
// which is written last. So no two appends share any work.
func (b *bench) appendCost(t *world.Transcript, lines func(word string) string) (cost, error) {
	// Stopping empties the database's log. Otherwise one append could pay for the checkpoint of all that came before.
	if _, err := b.ready(); err != nil {
		return cost{}, err
	}
	if err := b.Stop(); err != nil {
		return cost{}, err
	}
	return b.spent(min(b.runs, 30), func() error {
		start := time.Now()
		word := fmt.Sprint("appended", start.UnixMilli())
		if err := t.Append(lines(word)); err != nil {
			return err
		}
		for !b.vaultHas(word, start) {
			if time.Sleep(200 * time.Millisecond); time.Since(start) > 10*time.Minute {
				return errors.New("an append never reached the vault")
			}
		}
		return nil
	})
}

func (b *bench) vaultHas(word string, since time.Time) (found bool) {
	vault := os.DirFS(filepath.Join(b.Home, "vault"))
	pages, _ := fs.Glob(vault, "*/*/sessions/*.md")
	for _, page := range pages {
		if info, err := fs.Stat(vault, page); err == nil && info.ModTime().After(since) {
			text, _ := fs.ReadFile(vault, page)
			found = found || bytes.Contains(text, []byte(word))
		}
	}
	return found
}

func (b *bench) newSession() *world.Transcript {
	t := b.Transcript(world.Claude, fmt.Sprint("growing ", time.Now()), history.Dir(b.World, 0))
	t.Clock = b.history.End.UTC()
	return t
}

// voiceWithSubject returns a voice that has settled on something in the first project.
func (b *bench) voiceWithSubject(seed uint64) *history.Voice {
	voice := history.NewVoice(b.history.Seed + seed)
	voice.Session(b.newSession(), 0, 1, func(history.Exchange) {})
	return voice
}

// longSession compares what an exchange costs in a long session and in a short one.
func (b *bench) longSession() error {
	voice, t := history.NewVoice(b.history.Seed+4), b.newSession()
	var costs []cost
	for _, more := range []int{fewSteps, manySteps - fewSteps} {
		if err := t.Append(voice.Session(t, 0, more, func(history.Exchange) {})); err != nil {
			return err
		}
		c, err := b.appendCost(t, func(word string) string { return t.Exchange(voice.Prose(20), word+" "+voice.Prose(100)) })
		if err != nil {
			return err
		}
		costs = append(costs, c)
	}
	reportGrowth("append, 5,000 exchanges against 50", costs[0], costs[1])
	return nil
}

// longExchange lets the project's latest exchange grow, and compares what it costs to add to it and to find it.
func (b *bench) longExchange() error {
	voice, t := b.voiceWithSubject(5), b.newSession()
	t.Clock = t.Clock.Add(12 * time.Hour) // after the end of the long session
	prompt := voice.Prose(promptWords)
	call := func(word string) string {
		return t.Command("make test TEST="+word, voice.Log(200))
	}
	grow := func(calls int) error {
		var lines []string
		for i := range calls {
			switch i % 10 {
			case 3:
				lines = append(lines, t.Edit(filepath.Join(t.Cwd, "src", fmt.Sprint("part", i%70, ".go")), voice.Prose(8)))
			case 6:
				lines = append(lines, t.Reply(voice.Prose(20)), call(voice.Prose(1)))
			default:
				lines = append(lines, call(voice.Prose(1)))
			}
		}
		return t.Append(lines...)
	}
	if err := errors.Join(t.Append(t.Prompt(prompt)), grow(5)); err != nil {
		return err
	}
	without, err := b.readCosts(t, prompt)
	if err != nil {
		return err
	}
	var appends []cost
	for _, more := range []int{fewSteps - 5, manySteps - fewSteps} {
		if err := grow(more); err != nil {
			return err
		}
		c, err := b.appendCost(t, call)
		if err != nil {
			return err
		}
		appends = append(appends, c)
	}
	reportGrowth("append, 5,000 calls against 50", appends[0], appends[1])
	with, err := b.readCosts(t, prompt)
	if err != nil {
		return err
	}
	for i, what := range []string{"search", "prompt", "session start"} {
		reportGrowth(what+", 5,000 calls against 5", without[i], with[i])
	}
	return nil
}

// readCosts measures a search, a prompt and a session start that each lead to t's exchange.
func (b *bench) readCosts(t *world.Transcript, prompt string) (costs []cost, err error) {
	// The stub would give up on a slow answer, which would then seem cheap.
	hook := func(event rpc.Event) func() error {
		return func() error {
			event.Agent, event.Cwd, event.SessionID = "claude", t.Cwd, fmt.Sprint("asker-", time.Now().UnixNano())
			result, err := world.Call(b.World, rpc.HookEvent, event)
			if result.Context == "" && err == nil {
				err = fmt.Errorf("the %s hook was given nothing", event.Name)
			}
			return err
		}
	}
	for _, job := range []func() error{
		func() error { return b.awaitHit(prompt, t.ID, 0) },
		hook(rpc.Event{Name: rpc.EventPrompt, Prompt: prompt}),
		hook(rpc.Event{Name: rpc.EventSessionStart, Source: "startup"}),
	} {
		c, err := b.spent(min(b.runs, 100), job)
		if err != nil {
			return nil, err
		}
		costs = append(costs, c)
	}
	return costs, nil
}
