package daemon

import (
	"slices"
	"sync"
	"time"

	"aforesaid/rpc"
)

const (
	maxPendingEvents = 4096
	maxPendingBytes  = 16 << 20
	// repeatWindow is how soon a hook that is wired twice sends its second copy.
	repeatWindow = 10 * time.Second
)

// A waitingRoom keeps in memory the events that may not be written yet. Past its
// bounds, the oldest go.
type waitingRoom struct {
	mu     sync.Mutex
	events []rpc.Event // oldest first
	ids    map[string]bool
	bytes  int
}

func sizeOf(event rpc.Event) int {
	size := len(event.ID) + len(event.Agent) + len(event.SessionID) + len(event.Turn) + len(event.Cwd) + len(event.TranscriptPath) +
		len(event.Prompt) + len(event.Reply)
	if tool := event.Tool; tool != nil {
		size += len(tool.ID) + len(tool.Name) + len(tool.Input) + len(tool.Output)
	}
	return size
}

// add keeps event, unless it has it or a copy of its prompt.
func (p *waitingRoom) add(event rpc.Event) {
	event.Settings, event.Source = nil, ""
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ids[event.ID] {
		return
	}
	isRecent := promptsUpTo(event, event.Time.Add(repeatWindow))
	for _, kept := range slices.Backward(p.events) {
		if event.Name != rpc.EventPrompt || event.Time.Sub(kept.Time) >= repeatWindow {
			break
		}
		if isRecent(kept) && kept.Prompt == event.Prompt && kept.Turn == event.Turn && kept.Withheld == event.Withheld {
			return
		}
	}
	if p.ids == nil {
		p.ids = map[string]bool{}
	}
	p.ids[event.ID] = true
	at := len(p.events)
	for at > 0 && p.events[at-1].Time.After(event.Time) { // a spooled one comes late
		at--
	}
	p.events, p.bytes = slices.Insert(p.events, at, event), p.bytes+sizeOf(event)
	for len(p.events) > maxPendingEvents || p.bytes > maxPendingBytes {
		p.release(p.events[0])
		p.events[0] = rpc.Event{}
		p.events = p.events[1:]
	}
}

// release needs mu.
func (p *waitingRoom) release(event rpc.Event) {
	p.bytes -= sizeOf(event)
	delete(p.ids, event.ID)
}

func (p *waitingRoom) find(match func(rpc.Event) bool) (found []rpc.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, event := range p.events {
		if match(event) {
			found = append(found, event)
		}
	}
	return found
}

func (p *waitingRoom) remove(match func(rpc.Event) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = slices.DeleteFunc(p.events, func(event rpc.Event) bool {
		if !match(event) {
			return false
		}
		p.release(event)
		return true
	})
}

// promptsUpTo matches the prompts of an event's session, up to a time.
func promptsUpTo(of rpc.Event, until time.Time) func(rpc.Event) bool {
	return func(event rpc.Event) bool {
		return event.Name == rpc.EventPrompt && event.SessionID == of.SessionID && event.Agent == of.Agent && !event.Time.After(until) &&
			(of.SessionID != "" || event.TranscriptPath == of.TranscriptPath && event.Cwd == of.Cwd)
	}
}
