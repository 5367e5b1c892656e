package api

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/daemon/upkeep"
	"aforesaid/internal/delivery"
	"aforesaid/internal/memory"
	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/internal/text/mention"
	"aforesaid/rpc"
)

// Erasures serves the methods that forget.
type Erasures struct {
	Home     paths.Home
	DB       *store.DB
	Writer   *memory.Writer
	Reader   *recall.Reader
	Scrubber *upkeep.Scrubber
	// ReadAll stores all that waits, so that it is erased too.
	ReadAll func(context.Context) error
	// ClearLog follows a purge, since the log names files and folders.
	ClearLog func() error
}

// Register adds the methods to server.
func (a Erasures) Register(server *rpc.Server) {
	rpc.MemoryForget.Handle(server, a.forget)
	rpc.ProjectPurge.Handle(server, a.purge)
}

func (a Erasures) forget(ctx context.Context, p rpc.ForgetParams) (result rpc.Erasure, err error) {
	query, check := mention.Parse(p.Query), mention.Parse(cmp.Or(p.Check, p.Query))
	given := slices.DeleteFunc([]bool{len(p.IDs) > 0, p.SessionID != "", len(query) > 0}, func(is bool) bool { return !is })
	if len(given) > 1 || len(given) == 0 && len(check) == 0 {
		return result, invalid("give exactly one of ids, session_id and query")
	}
	if err := a.ReadAll(ctx); err != nil {
		return result, err
	}
	matches, err := a.Reader.Matching(ctx, query)
	if err != nil {
		return result, err
	}
	target := memory.Target{Session: p.SessionID, IDs: matches.IDs, Leftovers: len(check) > 0}
	for _, id := range p.IDs {
		if id, err = a.wholeID(ctx, id); err != nil {
			return result, err
		}
		target.IDs = append(target.IDs, id)
	}
	if result, err = a.erase(ctx, target, p.Confirm, query); err != nil || !p.Confirm && len(result.IDs) > 0 {
		return result, err
	}
	if !p.Confirm && len(p.IDs) > 0 {
		return result, rpc.Errorf(rpc.CodeNotFound, "no memory has the id %q; it has been forgotten already", p.IDs[0])
	}
	if p.Confirm || p.Check != "" {
		if matches, err = a.Reader.Matching(ctx, check); err != nil {
			return result, err
		}
	}
	result.Remains, err = a.remains(ctx, check, matches.Holders)
	return result, err
}

// wholeID completes an id. It lets through one that is forgotten already, so that an erasure can be repeated,
// and that of a note whose file was deleted.
func (a Erasures) wholeID(ctx context.Context, id string) (string, error) {
	isGone, err := store.Read(ctx, a.DB, func(v store.View) (bool, error) {
		reason, reasonErr := v.Tombstone(id)
		deleted, err := v.WasDeletedByHand(id)
		return reason == store.Forgotten || deleted, cmp.Or(reasonErr, err)
	})
	if isGone || err != nil {
		return id, err
	}
	m, err := memoryByID(ctx, a.Reader, id)
	return m.ID, err
}

func (a Erasures) purge(ctx context.Context, p rpc.PurgeParams) (rpc.Erasure, error) {
	if p.Project == "" {
		return rpc.Erasure{}, invalid("project is empty; give its name, id or directory")
	}
	if err := a.ReadAll(ctx); err != nil {
		return rpc.Erasure{}, err
	}
	result, err := a.erase(ctx, memory.Target{Project: p.Project}, p.Confirm, nil)
	if result.Done {
		err = errors.Join(err, a.ClearLog())
	}
	if err == nil && p.Confirm && len(result.Project.Root) >= shortestChecked {
		result.Remains, err = a.filesHolding(ctx, []string{result.Project.Root})
	}
	return result, err
}

func (a Erasures) erase(ctx context.Context, target memory.Target, confirm bool, query []mention.Word) (rpc.Erasure, error) {
	act := a.Writer.Preview
	if confirm {
		act = a.Writer.Erase
	}
	e, err := act(ctx, target)
	if err != nil {
		return rpc.Erasure{}, refusal(err)
	}
	result := rpc.Erasure{Done: confirm, IDs: append([]string{}, e.IDs...), Sessions: e.Sessions, Sample: []rpc.Hit{}, Along: e.Along}
	result.Revived = wireAll(e.Revived, wireOpening)
	if e.Project.Num != 0 {
		result.Project = new(wireProject(e.Project))
	}
	if !confirm {
		result.Sample = wireAll(e.Sample, func(m store.Memory) rpc.Hit { return wireHit(recall.Mentioning(m, query)) })
		return result, nil
	}
	if target.Session != "" {
		err = delivery.SetForgotten(a.Home.String(), target.Session)
	}
	return result, errors.Join(err, a.Scrubber.Scrub(ctx))
}
