package daemon

import (
	"cmp"
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/version"
	"aforesaid/internal/daemon/api/openrpc"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/text/plain"
	generator "aforesaid/internal/vault/pages"
	"aforesaid/rpc"
)

const (
	defaultHits = 10
	maxHits     = 1000
)

func (d *daemon) register() {
	rpc.Initialize.Handle(d.server, d.initialize)
	rpc.Shutdown.Handle(d.server, d.unsubscribe)
	rpc.Discover.Handle(d.server, d.discover)
	rpc.Status.Handle(d.server, d.status)
	rpc.DaemonStop.Handle(d.server, d.shutDown)
	rpc.IngestSync.Handle(d.server, withProgress(d, d.sync))
	rpc.IngestPath.Handle(d.server, withProgress(d, d.ingest))
	rpc.IndexRebuild.Handle(d.server, withProgress(d, d.rebuild))
	rpc.SessionList.Handle(d.server, d.listSessions)
	rpc.SessionTimeline.Handle(d.server, d.timeline)
	rpc.SessionActivity.Handle(d.server, d.activity)
	rpc.MemoryByFile.Handle(d.server, d.fileHistory)
	rpc.Subscribe.Handle(d.server, d.subscribe)
	rpc.Unsubscribe.Handle(d.server, d.unsubscribe)
	rpc.MemorySearch.Handle(d.server, d.search)
	rpc.MemoryGet.Handle(d.server, d.get)
	rpc.RecallUsage.Handle(d.server, d.usage)
	rpc.RecallLog.Handle(d.server, d.recallLog)
	rpc.RecallExplain.Handle(d.server, d.explain)
	rpc.ProjectList.Handle(d.server, d.listProjects)
	rpc.ProjectShow.Handle(d.server, d.showProject)
	rpc.ProjectMove.Handle(d.server, d.moveProject)
	rpc.ProjectPurge.Handle(d.server, d.purge)
	rpc.MemoryForget.Handle(d.server, d.forget)
	rpc.CapturePause.Handle(d.server, d.pause)
	rpc.CaptureResume.Handle(d.server, d.resume)
	rpc.HandoffGet.Handle(d.server, d.getHandoff)
	rpc.HandoffPut.Handle(d.server, d.putHandoff)
	d.registerNotes()
	rpc.ArchiveExport.Handle(d.server, d.exportArchive)
	rpc.ArchiveImport.Handle(d.server, withProgress(d, d.importArchive))
	rpc.HookEvent.Handle(d.server, d.hook)
}

func invalid(format string, args ...any) error {
	return rpc.Errorf(rpc.CodeInvalidParams, format, args...)
}

func (d *daemon) initialize(context.Context, rpc.Empty) (rpc.InitializeResult, error) {
	return rpc.InitializeResult{
		Name: "aforesaid", Version: version.String(), Protocol: rpc.Protocol,
		Capabilities: rpc.Capabilities{Methods: d.server.Methods(), Notifications: []string{rpc.WorkProgress.Name(), rpc.MemoryNotice.Name()}},
	}, nil
}

func (d *daemon) discover(context.Context, rpc.Empty) (map[string]any, error) {
	return openrpc.Document(version.String(), append(d.server.Signatures(),
		rpc.Signature{Name: rpc.WorkProgress.Name(), Params: reflect.TypeFor[rpc.ProgressParams]()},
		rpc.Signature{Name: rpc.MemoryNotice.Name(), Params: reflect.TypeFor[rpc.Notice]()}))
}

func (d *daemon) shutDown(context.Context, rpc.Empty) (rpc.StopResult, error) {
	d.stop()
	return rpc.StopResult{PID: os.Getpid()}, nil
}

func (d *daemon) sync(ctx context.Context, _ rpc.Empty) (rpc.StatusResult, error) {
	if err := d.catchUp(ctx); err != nil {
		return rpc.StatusResult{}, err
	}
	return d.status(ctx, rpc.Empty{})
}

func (d *daemon) rebuild(ctx context.Context, _ rpc.Empty) (rpc.StatusResult, error) {
	if err := d.follower.Rebuild(ctx); err != nil {
		return rpc.StatusResult{}, err
	}
	return d.sync(ctx, rpc.Empty{})
}

func checkScope(scope string) error {
	if scope != "" && scope != "all" && scope != "project" {
		return invalid(`scope is %q; give "all" or "project"`, plain.Cut(scope, 40))
	}
	return nil
}

func searchOf(p rpc.SearchParams) (recall.Search, error) {
	s := recall.Search{Text: p.Query, Typing: p.Typing, Limit: cmp.Or(p.K, defaultHits), Filter: recall.Filter{
		ProjectOnly: p.Scope == "project", Project: p.Project, Agent: strings.ToLower(p.Agent), Kind: strings.ToLower(p.Kind),
		File: p.File, Entity: strings.TrimSpace(p.Entity), Since: p.Since, Until: p.Until,
	}}
	unfiltered := s.Filter == recall.Filter{}
	s.Dir = p.Cwd
	switch {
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
	case !p.Until.IsZero() && p.Until.Before(p.Since):
		return s, invalid("until is before since; swap them")
	}
	return s, checkScope(p.Scope)
}

func (d *daemon) search(ctx context.Context, p rpc.SearchParams) (rpc.SearchResult, error) {
	result := rpc.SearchResult{Hits: []rpc.Hit{}}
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
	var mode vectors.Mode
	query.Embed = d.embedding(ctx, vectors.Request{Settings: d.currentSettings(), Text: p.Query, Dir: p.Cwd, Typing: p.Typing}, &mode)
	if p.Rerank {
		query.Rerank = d.reranking(ctx, &result)
	}
	hits, err := d.reader.Search(ctx, query)
	if d.follower.RebuildIfDamaged(err) {
		if err = d.follower.Wait(ctx); err == nil {
			hits, err = d.reader.Search(ctx, query)
		}
	}
	result.Mode, result.Fallback = wireMode(mode)
	hits, result.NextCursor = cutRanking(hits, shown, size)
	for _, hit := range hits {
		result.Hits = append(result.Hits, wireHit(hit))
	}
	return result, refusal(err)
}

func (d *daemon) get(ctx context.Context, p rpc.GetParams) (rpc.Memory, error) {
	if p.ID == "" {
		return rpc.Memory{}, invalid("id is empty; give the id of a search hit or citation")
	}
	m, err := d.reader.Get(ctx, p.ID)
	switch {
	case errors.Is(err, recall.ErrNotFound):
		return rpc.Memory{}, rpc.Errorf(rpc.CodeNotFound, "no memory has the id %q; `aforesaid search` shows ids", plain.Cut(p.ID, 40))
	case errors.Is(err, recall.ErrAmbiguous):
		return rpc.Memory{}, invalid("several ids start with %q; give more of it", p.ID)
	}
	whole := wireMemory(m)
	if p.Markdown {
		whole.Markdown = generator.Markdown(m, whole.Title)
	}
	return whole, err
}
