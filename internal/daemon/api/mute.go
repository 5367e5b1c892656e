package api

import (
	"context"

	"aforesaid/internal/memory"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/indexer"
	"aforesaid/rpc"
)

// Mutes serves the method that keeps a memory out of recall.
type Mutes struct {
	Writer *memory.Writer
	Reader *recall.Reader
	Index  *indexer.Indexer
}

// Register adds the method to server.
func (a Mutes) Register(server *rpc.Server) { rpc.MemoryMute.Handle(server, a.mute) }

func (a Mutes) mute(ctx context.Context, p rpc.MuteParams) (rpc.MuteResult, error) {
	m, err := memoryByID(ctx, a.Reader, p.ID)
	if err != nil {
		return rpc.MuteResult{}, err
	}
	m.Muted = p.Muted == nil || *p.Muted
	changed, err := a.Writer.Mute(ctx, m.ID, m.Muted)
	if err != nil {
		return rpc.MuteResult{}, refusal(err)
	}
	return rpc.MuteResult{ID: m.ID, Muted: m.Muted, Changed: changed, Title: wireOpening(m).Title}, a.Index.Wait(ctx)
}
