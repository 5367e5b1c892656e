package api

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/memory"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// Projects serves the methods that list, move and pause projects.
type Projects struct {
	DB     *store.DB
	Policy *policy.Policy
	Writer *memory.Writer
	Index  *indexer.Indexer
	// ReadAll stores all that is on disk now.
	ReadAll func(context.Context) error
}

// Register adds the methods to server.
func (a Projects) Register(server *rpc.Server) {
	rpc.ProjectList.Handle(server, a.listProjects)
	rpc.ProjectShow.Handle(server, a.showProject)
	rpc.ProjectMove.Handle(server, a.moveProject)
	rpc.CapturePause.Handle(server, a.pause)
	rpc.CaptureResume.Handle(server, a.resume)
}

func wireProject(p store.ProjectTotals) rpc.Project {
	out := rpc.Project{ID: p.ID, Workspace: p.Workspace, Name: p.Name, Root: p.Root, Sessions: p.Sessions, Exchanges: p.Exchanges}
	if p.Memories > 0 {
		out.Updated = p.Updated
	}
	return out
}

func (a Projects) listProjects(ctx context.Context, _ rpc.Empty) (rpc.ProjectListResult, error) {
	result := rpc.ProjectListResult{Projects: []rpc.Project{}}
	projects, err := store.Read(ctx, a.DB, func(v store.View) ([]store.ProjectTotals, error) { return v.Projects(0) })
	for _, p := range projects {
		if p.Memories > 0 { // it may only be paused
			result.Projects = append(result.Projects, wireProject(p))
		}
	}
	return result, err
}

func (a Projects) showProject(ctx context.Context, p rpc.ProjectShowParams) (rpc.ProjectShowResult, error) {
	if !filepath.IsAbs(p.Dir) {
		return rpc.ProjectShowResult{}, invalid("dir is %q; give an absolute directory", plain.Cut(p.Dir, 200))
	}
	capture, err := a.Policy.StatusOf(ctx, p.Dir)
	if err != nil {
		return rpc.ProjectShowResult{}, err
	}
	location := capture.Location
	totals := []store.ProjectTotals{{Project: registry.Proposed(location)}}
	if num := capture.Project.Num; num != 0 {
		totals, err = store.Read(ctx, a.DB, func(v store.View) ([]store.ProjectTotals, error) { return v.Projects(num) })
		if len(totals) == 0 {
			return rpc.ProjectShowResult{}, cmp.Or(err, refusal(registry.ErrNoProject))
		}
	}
	result := rpc.ProjectShowResult{
		Dir: location.Dir, Project: wireProject(totals[0]), Strategy: location.Strategy, ScopeMarker: location.ScopeMarker, CaptureMarker: location.CaptureMarker,
		IgnorePaths: append([]string{}, location.Ignore...), Capture: capture.State, Reason: capture.Reason, Paths: []rpc.PathVerdict{},
	}
	// A marker's names take effect with the next exchange.
	result.Project.Name, result.Project.Workspace = cmp.Or(location.Name, result.Project.Name), cmp.Or(location.Workspace, result.Project.Workspace)
	for _, path := range p.Paths {
		rule := location.Ignores(nil, p.Dir, path)
		result.Paths = append(result.Paths, rpc.PathVerdict{Path: path, Ignored: rule != "", Rule: rule})
	}
	return result, nil
}

func (a Projects) moveProject(ctx context.Context, p rpc.MoveParams) (rpc.MoveResult, error) {
	switch {
	case p.Project == "":
		return rpc.MoveResult{}, invalid("project is empty; give its name, id or directory")
	case p.To == "" && p.Name == "" && p.Workspace == "":
		return rpc.MoveResult{}, invalid("nothing to change; give to, name or workspace")
	case p.To != "" && !filepath.IsAbs(p.To):
		return rpc.MoveResult{}, invalid("to is %q; give an absolute directory", plain.Cut(p.To, 200))
	case p.Name != plain.CutLine(p.Name, 200) || p.Workspace != plain.CutLine(p.Workspace, 200):
		return rpc.MoveResult{}, invalid("a name must be one plain line of at most 200 bytes")
	}
	moved, err := a.Writer.Move(ctx, memory.Move{Project: p.Project, To: p.To, Name: p.Name, Workspace: p.Workspace}, p.Confirm)
	if err != nil {
		return rpc.MoveResult{}, refusal(err)
	}
	result := rpc.MoveResult{Done: p.Confirm, Before: wireProject(moved.Before), After: wireProject(moved.After)}
	if moved.Merged.Num != 0 {
		result.Merged = new(wireProject(moved.Merged))
	}
	return result, a.Index.Wait(ctx)
}

func checkPause(p rpc.PauseParams) error {
	if p.Project != "" && p.SessionID != "" || p.All && p.Project+p.SessionID != "" {
		return invalid("give only one of project, session_id and all")
	}
	if p.SessionID != strings.TrimSpace(p.SessionID) {
		return invalid("session_id has spaces around it; give the id alone")
	}
	return nil
}

func (a Projects) pause(ctx context.Context, p rpc.PauseParams) (rpc.PauseResult, error) {
	if err := checkPause(p); err != nil {
		return rpc.PauseResult{}, err
	}
	// What was said just before is kept. A long import must not delay the
	// pause, and live files are read first.
	brief, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_ = a.ReadAll(brief)
	changed, err := a.Writer.Pause(ctx, p.Project, p.SessionID)
	return a.pauseResult(ctx, changed, err)
}

func (a Projects) resume(ctx context.Context, p rpc.PauseParams) (rpc.PauseResult, error) {
	if err := checkPause(p); err != nil {
		return rpc.PauseResult{}, err
	}
	// What was said during the pause must be passed over while it still lasts.
	if err := a.ReadAll(ctx); err != nil {
		return rpc.PauseResult{}, err
	}
	changed, err := a.Writer.Resume(ctx, p.Project, p.SessionID, p.All)
	return a.pauseResult(ctx, changed, err)
}

func (a Projects) pauseResult(ctx context.Context, changed bool, err error) (rpc.PauseResult, error) {
	if err != nil {
		return rpc.PauseResult{}, refusal(err)
	}
	pauses, err := store.Read(ctx, a.DB, wirePauses)
	return rpc.PauseResult{Changed: changed, Pauses: pauses}, err
}
