package api

import (
	"context"
	"errors"
	"slices"
	"strings"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/daemon/upkeep"
	"aforesaid/internal/delivery"
	"aforesaid/internal/memory"
	"aforesaid/internal/recall"
	"aforesaid/rpc"
)

// Erasures serves the methods that forget.
type Erasures struct {
	Home     paths.Home
	Writer   *memory.Writer
	Reader   *recall.Reader
	Scrubber *upkeep.Scrubber
	// ReadAll stores all that waits, so that it is erased too.
	ReadAll func(context.Context) error
}

// Register adds the methods to server.
func (a Erasures) Register(server *rpc.Server) {
	rpc.MemoryForget.Handle(server, a.forget)
	rpc.ProjectPurge.Handle(server, a.purge)
}

func (a Erasures) forget(ctx context.Context, p rpc.ForgetParams) (result rpc.Erasure, err error) {
	query := strings.TrimSpace(p.Query)
	given := []bool{len(p.IDs) > 0, p.SessionID != "", query != ""}
	if len(slices.DeleteFunc(given, func(is bool) bool { return !is })) != 1 {
		return result, invalid("give exactly one of ids, session_id and query")
	}
	if err := a.ReadAll(ctx); err != nil {
		return result, err
	}
	target := memory.Target{Session: p.SessionID}
	if target.IDs, err = a.Reader.Matching(ctx, query); err != nil {
		return result, err
	}
	for _, id := range p.IDs {
		m, err := memoryByID(ctx, a.Reader, id)
		if err != nil {
			return result, err
		}
		target.IDs = append(target.IDs, m.ID)
	}
	return a.erase(ctx, target, p.Confirm)
}

func (a Erasures) purge(ctx context.Context, p rpc.PurgeParams) (rpc.Erasure, error) {
	if p.Project == "" {
		return rpc.Erasure{}, invalid("project is empty; give its name, id or directory")
	}
	if err := a.ReadAll(ctx); err != nil {
		return rpc.Erasure{}, err
	}
	return a.erase(ctx, memory.Target{Project: p.Project}, p.Confirm)
}

func (a Erasures) erase(ctx context.Context, target memory.Target, confirm bool) (rpc.Erasure, error) {
	act := a.Writer.Preview
	if confirm {
		act = a.Writer.Erase
	}
	e, err := act(ctx, target)
	if err != nil {
		return rpc.Erasure{}, refusal(err)
	}
	result := rpc.Erasure{Done: confirm, IDs: append([]string{}, e.IDs...), Sessions: e.Sessions, Sample: []rpc.Hit{}}
	if e.Project.Num != 0 {
		result.Project = new(wireProject(e.Project))
	}
	if !confirm {
		result.Sample = wireAll(e.Sample, wireOpening)
		return result, nil
	}
	if target.Session != "" {
		err = delivery.SetForgotten(a.Home.String(), target.Session)
	}
	return result, errors.Join(err, a.Scrubber.Scrub(ctx))
}
