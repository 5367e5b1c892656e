package web

import (
	"context"
	"encoding/json"
	"net/http"

	"aforesaid/rpc"
)

// event is one line of the stream. The first has neither field, and says that
// the subscription is in force.
type event struct {
	Notice   *rpc.Notice   `json:"notice,omitempty"`
	Progress *rpc.WorkDone `json:"progress,omitempty"`
}

// stream passes on a subscription as JSON lines, until the browser or the
// daemon goes. A slow browser makes a slow subscriber, which the daemon allows for.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	client, err := rpc.Dial(r.Context(), s.home)
	if err != nil {
		fail(w, err)
		return
	}
	defer client.Close()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()

	events := make(chan event)
	subscribed := make(chan error, 1)
	send := func(e event) {
		select {
		case events <- e:
		case <-ctx.Done():
		}
	}
	rpc.MemoryNotice.Listen(client, func(notice rpc.Notice) { send(event{Notice: &notice}) })
	rpc.WorkProgress.Listen(client, func(report rpc.ProgressParams) { send(event{Progress: &report.Value}) })
	go func() {
		_, err := rpc.Subscribe.Call(ctx, client, rpc.SubscribeParams{})
		subscribed <- err
	}()

	w.Header().Set("Content-Type", "application/x-ndjson")
	ready := false
	for {
		var next event
		select {
		case err := <-subscribed:
			if err != nil {
				fail(w, err)
				return
			}
			ready = true
		case next = <-events:
			if !ready { // the page asks for everything after the first line
				continue
			}
		case <-client.Done():
			return
		case <-ctx.Done():
			return
		}
		if json.NewEncoder(w).Encode(next) != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}
