package daemon

import (
	"context"

	"aforesaid/rpc"
)

type lifecycle struct{}

// capture stores what an event tells of its session.
func (d *daemon) capture(ctx context.Context, event rpc.Event) error {
	if event.Name == rpc.EventPrompt || event.Name == rpc.EventSessionStart {
		return nil
	}
	return d.syncTranscript(ctx, event)
}
