package worker

import (
	"sync/atomic"
	"time"
)

// Go has no priorities, so bulk work steps aside by itself while a person waits.

const (
	// longestUrgency keeps a request that hangs from holding the bulk work up.
	longestUrgency = 50 * time.Millisecond
	// forReply is for the reply to reach a hook, and the hook to exit.
	forReply = 5 * time.Millisecond
)

// urgent is for the whole process, like the cores that it shares out. It is nil, or
// the channel that is closed at the end of the latest urgent work.
var urgent atomic.Pointer[chan struct{}]

// Urgently makes GiveWay wait until just after done is called, or for a moment at most.
// The work in between must need nothing that bulk work holds.
func Urgently() (done func()) {
	ended := make(chan struct{})
	urgent.Store(&ended)
	timer := time.AfterFunc(longestUrgency, func() {
		urgent.CompareAndSwap(&ended, nil)
		close(ended)
	})
	return func() {
		if timer.Stop() {
			timer.Reset(forReply)
		}
	}
}

// GiveWay waits for urgent work, and costs next to nothing when there is none.
func GiveWay() {
	if ended := urgent.Load(); ended != nil {
		<-*ended
	}
}
