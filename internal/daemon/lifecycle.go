package daemon

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"aforesaid/internal/delivery"
	"aforesaid/internal/memory"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
	"aforesaid/transcript"
)

// lifecycle is the state of the turns that are under way.
type lifecycle struct {
	// pending has the prompts whose turn has not ended, and held the events that
	// wait in the spool for a file to be mended, whole.
	pending, held waitingRoom
	announcing    sync.Mutex
	// pausesChanged wakes subscribers, since a pause changes no memory.
	pausesChanged bell
}

// identified gives an event the id and the time that its sender left out. The id
// becomes part of a file's name.
func identified(event rpc.Event) rpc.Event {
	if event.ID == "" || len(event.ID) > 64 || strings.Trim(event.ID, "0123456789abcdefghijklmnopqrstuvwxyz") != "" {
		event.ID = store.ID(cmp.Or(event.ID, rand.Text()))
	}
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	return event
}

func hookOf(event rpc.Event) memory.Hook {
	h := memory.Hook{Agent: event.Agent, Session: event.SessionID, Transcript: event.TranscriptPath, Dir: event.Cwd, Time: event.Time}
	if h.Session == "" { // a day's work in one folder is the nearest thing to a session
		h.Session = event.Time.Format("2006-01-02-") + store.ID(event.Cwd, event.TranscriptPath)
	}
	return h
}

func promptIn(event rpc.Event) memory.Prompt {
	return memory.Prompt{
		Event: event.ID, Turn: event.Turn, Text: strings.TrimSpace(ownoutput.StripSaveRequests(ownoutput.Strip(event.Prompt))),
		Dir: event.Cwd, Time: event.Time, Withheld: event.Withheld,
	}
}

// capture stores what a live event tells of its session, and reports whether capture is on there.
func (d *daemon) capture(ctx context.Context, event *rpc.Event) (on bool, err error) {
	event.Reply = strings.TrimSpace(ownoutput.Strip(event.Reply))
	if event.Name == rpc.EventPrompt && strings.TrimSpace(event.Prompt) != "" && promptIn(*event).Text == "" {
		return false, nil // it is all our own words
	}
	if event.Name != rpc.EventPrompt && event.Name != rpc.EventSessionStart {
		// The agent may not wait for these, so they are finished even if its hook has gone.
		ctx = context.WithoutCancel(ctx)
	}
	standing, err := d.standing(ctx, *event)
	switch {
	case err != nil:
		return false, err
	case standing.Capture == memory.CaptureHeld:
		return false, d.hold(ctx, *event)
	case standing.Capture != memory.CaptureOn:
		d.passOver(*event)
		return false, nil
	case event.Name == rpc.EventSessionStart:
		return true, nil
	case event.Name == rpc.EventPrompt:
		if !event.SubAgent && strings.TrimSpace(event.Prompt) != "" {
			d.lifecycle.pending.add(*event)
		}
		return true, nil
	}
	// The start of this turn may still be in the spool.
	if delivery.Spool(string(d.home)).Depth() > 0 {
		if transcribed, err := d.memory.Transcribed(ctx, hookOf(*event)); !transcribed && err == nil {
			d.drainer.drain(ctx)
		}
	}
	return true, d.record(ctx, *event)
}

// record stores a tool call or the end of a turn, after whatever the transcript has.
func (d *daemon) record(ctx context.Context, event rpc.Event) error {
	h := hookOf(event)
	unread := d.syncTranscript(ctx, event)
	transcribed, err := d.memory.Transcribed(ctx, h)
	switch {
	case err != nil:
		return err
	case unread != nil && (transcribed || ctx.Err() != nil), event.SubAgent:
		// Otherwise the file is no transcript, and the payloads are all there is.
		return unread
	}
	waiting := promptsUpTo(event, event.Time)
	var prompts []memory.Prompt
	for _, submitted := range d.lifecycle.pending.find(waiting) {
		prompts = append(prompts, promptIn(submitted))
	}
	switch event.Name {
	case rpc.EventToolStart, rpc.EventToolEnd:
		if tool := event.Tool; tool != nil {
			call, result := transcript.ToolUse(event.Agent, tool.ID, tool.Name, tool.Input, tool.Output, tool.Failed)
			if event.Name == rpc.EventToolStart {
				result = transcript.Entry{}
			}
			during := append([]memory.Prompt{{}}, prompts...)[len(prompts)]
			return d.memory.Observe(ctx, h, during, call, result)
		}
	case rpc.EventStop, rpc.EventPreCompact, rpc.EventSessionEnd:
		if !transcribed {
			err = d.memory.EndTurn(ctx, h, memory.Turn{Prompts: prompts, Repeated: promptIn(event), Reply: event.Reply})
		}
		if err == nil {
			d.lifecycle.pending.remove(waiting)
		}
	}
	return err
}

// passOver notes no more than that a prompt was withheld. Its turn may outlast the pause.
func (d *daemon) passOver(event rpc.Event) {
	if event.Name == rpc.EventPrompt && !event.SubAgent {
		event.Prompt, event.Withheld = "", true
		d.lifecycle.pending.add(event)
	}
}

// hold keeps an event until the rules can be read again. A transcript waits by
// itself. What no known rule could be applied to stays off the disk.
func (d *daemon) hold(ctx context.Context, event rpc.Event) error {
	transcribed, err := d.memory.Transcribed(ctx, hookOf(event))
	if err != nil || transcribed || event.SubAgent || event.Name == rpc.EventSessionStart || memory.BeganIn(event.TranscriptPath) != "" {
		return err
	}
	d.lifecycle.held.add(event)
	return delivery.Store(string(d.home), event, d.currentSettings())
}

// storeSpooled does for an event all that does not need the agent to be
// listening. In particular a save stays due.
func (d *daemon) storeSpooled(ctx context.Context, event rpc.Event) (err error) {
	event = d.follow(identified(event))
	same := func(other rpc.Event) bool { return other.ID == event.ID }
	for _, whole := range d.lifecycle.held.find(same) {
		event.Prompt, event.Reply, event.Tool = whole.Prompt, whole.Reply, whole.Tool
	}
	standing, err := d.standing(ctx, event)
	switch {
	case err != nil:
	case standing.Capture == memory.CaptureHeld:
		err = standing.Hold
	case standing.Capture != memory.CaptureOn:
		d.passOver(event)
	default:
		if event.Name == rpc.EventPrompt && !event.SubAgent {
			d.lifecycle.pending.add(event)
		}
		if err = d.record(ctx, event); err == nil {
			err = d.closeSpooledChapter(ctx, event)
		}
	}
	if err == nil {
		d.lifecycle.held.remove(same)
	}
	return err
}

// keepTurns tells the stub of the pauses, and at the end spools the prompts of
// the turns under way, so that a restart does not part them from their replies.
func (d *daemon) keepTurns(ctx context.Context) {
	err := d.announcePauses(ctx)
	<-ctx.Done()
	for _, event := range d.lifecycle.pending.find(func(rpc.Event) bool { return true }) {
		err = errors.Join(err, d.spoolPrompt(context.WithoutCancel(ctx), event))
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		slog.Warn("cannot write to the spool", "error", err)
	}
}

func (d *daemon) spoolPrompt(ctx context.Context, event rpc.Event) error {
	if transcribed, err := d.memory.Transcribed(ctx, hookOf(event)); transcribed || err != nil {
		return err
	}
	standing, err := d.standing(ctx, event)
	if err != nil {
		return err
	}
	event.Withheld = event.Withheld || event.Time.UnixMilli() < standing.Project.PurgedAt
	return delivery.Store(string(d.home), event, d.currentSettings())
}

// announcePauses must follow each change to them.
func (d *daemon) announcePauses(ctx context.Context) error {
	d.lifecycle.announcing.Lock()
	defer d.lifecycle.announcing.Unlock()
	return d.db.View(ctx, func(v store.View) error {
		pauses, err := v.Pauses(false)
		var announced []delivery.Paused
		for i := 0; err == nil && i < len(pauses); i++ {
			paused := delivery.Paused{Session: pauses[i].Session}
			err = v.EachProject(func(p store.Project, keys []string) error {
				if p.Num != pauses[i].Project {
					return nil
				}
				paused.Roots, paused.Names = []string{p.Root}, []string{p.Name}
				for _, key := range keys {
					if root, ok := strings.CutPrefix(key, registry.RootKey("")); ok && root != p.Root {
						paused.Roots = append(paused.Roots, root)
					}
				}
				return nil
			})
			announced = append(announced, paused)
		}
		if err != nil {
			return err
		}
		return delivery.SetPauses(string(d.home), announced)
	})
}
