package api

import (
	"context"
	"sync/atomic"

	"aforesaid/internal/daemon/turn"
	"aforesaid/rpc"
)

// Hooks serves hook/event.
type Hooks struct {
	Turns *turn.Handler
	// delivered counts the events that were handled in time.
	delivered atomic.Int64
}

// Register adds the method to server.
func (a *Hooks) Register(server *rpc.Server) { rpc.HookEvent.Handle(server, a.event) }

func (a *Hooks) event(ctx context.Context, event rpc.Event) (rpc.EventResult, error) {
	if event.Name == rpc.EventProbe {
		return rpc.EventResult{}, nil
	}
	answer, err := a.Turns.Handle(ctx, event)
	if err == nil && !turn.Expired(event) {
		a.delivered.Add(1)
	}
	result := rpc.EventResult{Context: answer.Context, SaveRequest: answer.SaveRequest, Notice: answer.Notice}
	if answer.Mode != "" {
		result.Mode, result.Fallback = wireMode(answer.Mode)
	}
	return result, err
}
