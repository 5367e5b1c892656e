package turn

import (
	"slices"
	"sync"
	"time"

	"aforesaid/rpc"
)

const (
	maxPendingEvents = 4096
	maxPendingBytes  = 16 << 20
	// repeatWindow is how soon a hook that is installed twice sends its second copy.
	repeatWindow = 10 * time.Second
)

// A queue keeps in memory the events that may not be written yet. Past its
// bounds, the oldest go.
type queue struct {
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
func (q *queue) add(event rpc.Event) {
	event.Settings, event.Source = nil, ""
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ids[event.ID] {
		return
	}
	isRecent := promptsUpTo(event, event.Time.Add(repeatWindow))
	windowStart := event.Time.Add(-repeatWindow)
	for at := len(q.events) - 1; at >= 0 && event.Name == rpc.EventPrompt; at-- {
		kept := &q.events[at]
		if !kept.Time.After(windowStart) {
			break
		}
		if kept.Prompt == event.Prompt && kept.Turn == event.Turn && kept.Withheld == event.Withheld && isRecent(*kept) {
			return
		}
	}
	if q.ids == nil {
		q.ids = map[string]bool{}
	}
	q.ids[event.ID] = true
	at := len(q.events)
	for at > 0 && q.events[at-1].Time.After(event.Time) { // a spooled one comes late
		at--
	}
	q.events = slices.Insert(q.events, at, event)
	q.bytes += sizeOf(event)
	for len(q.events) > maxPendingEvents || q.bytes > maxPendingBytes {
		q.release(q.events[0])
		q.events[0] = rpc.Event{}
		q.events = q.events[1:]
	}
}

// release needs mu.
func (q *queue) release(event rpc.Event) {
	q.bytes -= sizeOf(event)
	delete(q.ids, event.ID)
}

func (q *queue) find(match func(rpc.Event) bool) (found []rpc.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, event := range q.events {
		if match(event) {
			found = append(found, event)
		}
	}
	return found
}

func (q *queue) remove(match func(rpc.Event) bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events = slices.DeleteFunc(q.events, func(event rpc.Event) bool {
		if !match(event) {
			return false
		}
		q.release(event)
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
