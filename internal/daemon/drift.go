package daemon

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"aforesaid/internal/store"
	"aforesaid/rpc"
)

const (
	// driftPrompts allows for the odd prompt that is cancelled or refused.
	driftPrompts = 3
	maxTrails    = 256
)

// drift notices a format that has changed in a way its reader cannot see:
// prompts are submitted and the transcript grows, yet no exchange comes of it.
type drift struct {
	mu     sync.Mutex
	trails map[[2]string]trail // by agent and session id
}

// A trail is a session as of its latest prompt.
type trail struct {
	agent, session, path string
	seen                 time.Time
	// prompted is false while only the path is known.
	prompted  bool
	size      int64
	exchanges int
	// lost counts the prompts in a row that grew the file and opened no exchange.
	lost int
}

// advance accounts for what has happened since the trail's prompt.
func (t trail) advance(v store.View) (trail, error) {
	session, err := v.HookSession(t.agent, t.session, t.path)
	var size int64
	if info, err := os.Stat(t.path); err == nil {
		size = info.Size()
	}
	if session.Exchanges != t.exchanges {
		t.lost = 0
	} else if t.prompted && size > t.size {
		t.lost++
	}
	t.prompted, t.size, t.exchanges = true, size, session.Exchanges
	return t, err
}

// note follows a live event. Some agents name the transcript only at a stop.
func (dr *drift) note(ctx context.Context, db *store.DB, event rpc.Event) {
	key := [2]string{event.Agent, event.SessionID}
	dr.mu.Lock()
	t := dr.trails[key]
	dr.mu.Unlock()
	if path := cmp.Or(event.TranscriptPath, t.path); path != t.path {
		t = trail{agent: event.Agent, session: event.SessionID, path: path}
	}
	if t.path == "" {
		return
	}
	if event.Name == rpc.EventPrompt {
		var err error
		if t, err = store.Read(ctx, db, t.advance); err != nil {
			return // the hook's own work meets the same error
		}
	}
	t.seen = time.Now()

	dr.mu.Lock()
	defer dr.mu.Unlock()
	if dr.trails == nil {
		dr.trails = map[[2]string]trail{}
	}
	if dr.trails[key] = t; len(dr.trails) > maxTrails {
		oldest := slices.MinFunc(slices.Collect(maps.Values(dr.trails)), func(a, b trail) int { return a.seen.Compare(b.seen) })
		delete(dr.trails, [2]string{oldest.agent, oldest.session})
	}
}

// drifted lists the transcripts that have been read to their end, to no effect.
func (dr *drift) drifted(v store.View) (paths []string, err error) {
	dr.mu.Lock()
	trails := slices.Collect(maps.Values(dr.trails))
	dr.mu.Unlock()
	for _, t := range trails {
		if t.lost < driftPrompts-1 {
			continue
		}
		if t, err = t.advance(v); err != nil {
			return nil, err
		}
		file, err := v.File(t.path)
		if err != nil {
			return nil, err
		}
		if t.lost >= driftPrompts && t.size > 0 && file.Size == t.size {
			paths = append(paths, t.path)
		}
	}
	slices.Sort(paths)
	return paths, nil
}
