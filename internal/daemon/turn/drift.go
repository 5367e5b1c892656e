package turn

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"aforesaid/internal/memory"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

const (
	// driftPrompts allows for the odd prompt that is cancelled or refused.
	driftPrompts = 3
	maxFollowed  = 256
)

// drift notices a format that has changed in a way its reader cannot see:
// prompts are submitted and the transcript grows, yet no exchange comes of it.
type drift struct {
	mu       sync.Mutex
	sessions map[[2]string]followed // by agent and session id
}

// followed is a session's transcript and exchanges as they were at its latest prompt.
type followed struct {
	hook memory.Hook
	// prompted is false while only the transcript's path is known.
	prompted  bool
	size      int64
	exchanges int
	// lost counts the prompts in a row that grew the file and opened no exchange.
	lost int
}

// advance accounts for what has happened since that prompt.
func (f *followed) advance(exchanges int) {
	var size int64
	if info, err := os.Stat(f.hook.Transcript); err == nil {
		size = info.Size()
	}
	if exchanges != f.exchanges {
		f.lost = 0
	} else if f.prompted && size > f.size {
		f.lost++
	}
	f.prompted, f.size, f.exchanges = true, size, exchanges
}

// note follows a live event. Some agents name the transcript only at a stop.
func (d *drift) note(c *call) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := [2]string{c.hook.Agent, c.hook.Session}
	f := d.sessions[key]
	if c.TranscriptPath != "" && c.TranscriptPath != f.hook.Transcript {
		f = followed{hook: c.hook}
	}
	if f.hook.Transcript == "" {
		return
	}
	if c.Name == rpc.EventPrompt {
		f.advance(c.session.Exchanges)
	}
	f.hook.Time = time.Now()
	if d.sessions == nil {
		d.sessions = map[[2]string]followed{}
	}
	d.sessions[key] = f
	if len(d.sessions) > maxFollowed {
		oldest := slices.MinFunc(slices.Collect(maps.Values(d.sessions)), func(a, b followed) int { return a.hook.Time.Compare(b.hook.Time) })
		delete(d.sessions, [2]string{oldest.hook.Agent, oldest.hook.Session})
	}
}

// Drifted lists the transcripts that have been read to their end, to no effect.
func (h *Handler) Drifted(v store.View) (files []string, err error) {
	h.drift.mu.Lock()
	all := slices.Collect(maps.Values(h.drift.sessions))
	h.drift.mu.Unlock()
	for _, f := range all {
		if f.lost < driftPrompts-1 {
			continue
		}
		session, sessionErr := memory.SessionOf(v, f.hook)
		file, fileErr := v.File(f.hook.Transcript)
		if err := cmp.Or(sessionErr, fileErr); err != nil {
			return nil, err
		}
		f.advance(session.Exchanges)
		if f.lost >= driftPrompts && f.size > 0 && file.Size == f.size {
			files = append(files, f.hook.Transcript)
		}
	}
	slices.Sort(files)
	return files, nil
}
