package api

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/config"
	"aforesaid/internal/recall"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// Search serves memory/search and memory/get.
type Search struct {
	Reader   *recall.Reader
	Settings func() config.Settings
}

// Register adds the methods to server.
func (a Search) Register(server *rpc.Server) {
	rpc.MemorySearch.Handle(server, a.search)
	rpc.MemoryGet.Handle(server, a.get)
}

func searchOf(p rpc.SearchParams) (recall.Search, error) {
	filter, err := filterOf(p.Filter())
	filter.ProjectOnly, filter.Kind, filter.Entity = p.Scope == "project", strings.ToLower(p.Kind), strings.TrimSpace(p.Entity)
	filter.Session = p.SessionID
	s := recall.Search{Text: p.Query, Typing: p.Typing, Rerank: p.Rerank, Limit: cmp.Or(p.K, defaultHits), Filter: filter}
	unfiltered := s.Filter == recall.Filter{}
	s.Dir = p.Cwd
	switch {
	case err != nil:
		return s, err
	case strings.TrimSpace(p.Query) == "" && unfiltered:
		return s, invalid("query is empty; give the words to search for, or a filter")
	case p.K < 0 || p.K > maxHits:
		return s, invalid("k is %d; give a number from 1 to %d", p.K, maxHits)
	case p.Scope == "project" && p.Cwd == "":
		return s, invalid(`scope "project" needs cwd, a directory of that project`)
	case s.Kind != "" && !slices.Contains(kinds.All, s.Kind):
		return s, invalid("kind is %q; give one of %s", plain.Cut(p.Kind, 40), strings.Join(kinds.All, ", "))
	case s.Agent != "" && !slices.Contains(agent.Names(), s.Agent):
		return s, invalid("agent is %q; give one of %s", plain.Cut(p.Agent, 40), strings.Join(agent.Names(), ", "))
	}
	return s, checkScope(p.Scope)
}

func (a Search) search(ctx context.Context, p rpc.SearchParams) (result rpc.SearchResult, err error) {
	query, err := searchOf(p)
	if err != nil {
		return result, err
	}
	shown, err := parseShown(p.Cursor)
	if err != nil {
		return result, err
	}
	size := query.Limit
	query.Limit += len(shown) + 1
	query.Settings = a.Settings()
	found, err := a.Reader.Search(ctx, query)
	result.Mode, result.Fallback = wireMode(found.Mode)
	result.Reranked = found.Reranked
	if found.RerankErr != nil {
		result.NotReranked = found.RerankErr.Error()
	}
	found.Hits, result.NextCursor = cutRanking(found.Hits, shown, size)
	result.Hits = wireAll(found.Hits, wireHit)
	return result, refusal(err)
}

func (a Search) get(ctx context.Context, p rpc.GetParams) (rpc.Memory, error) {
	m, err := memoryByID(ctx, a.Reader, p.ID)
	if err != nil {
		return rpc.Memory{}, err
	}
	placed, err := a.Reader.Place(ctx, m)
	whole := wireMemory(placed.Hit, p.Markdown)
	whole.Previous, whole.Next = placed.PreviousID, placed.NextID
	return whole, err
}
