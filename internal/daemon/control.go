package daemon

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/memory"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// refusal gives the errors that a user can mend their code and next step.
func refusal(err error) error {
	switch {
	case errors.Is(err, registry.ErrNoProject):
		return rpc.Errorf(rpc.CodeNotFound, "%v; `aforesaid project list` shows the projects", err)
	case errors.Is(err, memory.ErrUnknown):
		return rpc.Errorf(rpc.CodeNotFound, "%v; `aforesaid search` and `aforesaid sessions` show ids", err)
	case memory.Held(err):
		return rpc.Errorf(rpc.CodeUnavailable, "%v", err)
	}
	return err
}

func wireProject(p store.ProjectTotals) rpc.Project {
	out := rpc.Project{ID: p.ID, Workspace: p.Workspace, Name: p.Name, Root: p.Root, Sessions: p.Sessions, Exchanges: p.Exchanges}
	if p.Memories > 0 {
		out.Updated = p.Updated
	}
	return out
}

func (d *daemon) listProjects(ctx context.Context, _ rpc.Empty) (rpc.ProjectListResult, error) {
	result := rpc.ProjectListResult{Projects: []rpc.Project{}}
	projects, err := store.Read(ctx, d.db, func(v store.View) ([]store.ProjectTotals, error) { return v.Projects(0) })
	for _, p := range projects {
		if p.Memories > 0 { // a purged one is kept for its cut-off
			result.Projects = append(result.Projects, wireProject(p))
		}
	}
	return result, err
}

func (d *daemon) showProject(ctx context.Context, p rpc.ProjectShowParams) (rpc.ProjectShowResult, error) {
	if !filepath.IsAbs(p.Dir) {
		return rpc.ProjectShowResult{}, invalid("dir is %q; give an absolute directory", plain.Cut(p.Dir, 200))
	}
	standing, err := d.memory.Standing(ctx, p.Dir, store.Session{})
	if err != nil {
		return rpc.ProjectShowResult{}, err
	}
	place := standing.Place
	totals := []store.ProjectTotals{{Project: registry.Proposed(place)}}
	if num := standing.Project.Num; num != 0 {
		if totals, err = store.Read(ctx, d.db, func(v store.View) ([]store.ProjectTotals, error) { return v.Projects(num) }); len(totals) == 0 {
			return rpc.ProjectShowResult{}, cmp.Or(err, refusal(registry.ErrNoProject))
		}
	}
	result := rpc.ProjectShowResult{
		Dir: place.Dir, Project: wireProject(totals[0]), Strategy: place.Strategy, ScopeMarker: place.ScopeMarker, CaptureMarker: place.CaptureMarker,
		IgnorePaths: append([]string{}, place.Ignore...), Capture: standing.Capture, Reason: standing.Reason, Paths: []rpc.PathVerdict{},
	}
	// A marker's names take effect with the next exchange.
	result.Project.Name, result.Project.Workspace = cmp.Or(place.Name, result.Project.Name), cmp.Or(place.Workspace, result.Project.Workspace)
	for _, path := range p.Paths {
		rule := place.Ignores(p.Dir, path)
		result.Paths = append(result.Paths, rpc.PathVerdict{Path: path, Ignored: rule != "", Rule: rule})
	}
	return result, nil
}

func (d *daemon) moveProject(ctx context.Context, p rpc.MoveParams) (rpc.MoveResult, error) {
	switch {
	case p.Project == "":
		return rpc.MoveResult{}, invalid("project is empty; give its name, id or directory")
	case p.To == "" && p.Name == "" && p.Workspace == "":
		return rpc.MoveResult{}, invalid("nothing to change; give to, name or workspace")
	case p.To != "" && !filepath.IsAbs(p.To):
		return rpc.MoveResult{}, invalid("to is %q; give an absolute directory", plain.Cut(p.To, 200))
	case p.Name != plain.Cut(plain.Line(p.Name), 200) || p.Workspace != plain.Cut(plain.Line(p.Workspace), 200):
		return rpc.MoveResult{}, invalid("a name must be one plain line of at most 200 bytes")
	}
	moved, err := d.memory.Move(ctx, memory.Move{Project: p.Project, To: p.To, Name: p.Name, Workspace: p.Workspace}, p.Confirm)
	if err != nil {
		return rpc.MoveResult{}, refusal(err)
	}
	result := rpc.MoveResult{Done: p.Confirm, Before: wireProject(moved.Before), After: wireProject(moved.After)}
	if moved.Merged.Num != 0 {
		result.Merged = new(wireProject(moved.Merged))
	}
	return result, d.follower.Wait(ctx)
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

func (d *daemon) pause(ctx context.Context, p rpc.PauseParams) (rpc.PauseResult, error) {
	if err := checkPause(p); err != nil {
		return rpc.PauseResult{}, err
	}
	// What was said just before is kept. A long import must not delay the
	// pause, and live files are read first.
	brief, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_ = d.readAll(brief)
	changed, err := d.memory.Pause(ctx, p.Project, p.SessionID)
	return d.pauseResult(ctx, changed, err)
}

func (d *daemon) resume(ctx context.Context, p rpc.PauseParams) (rpc.PauseResult, error) {
	// What was said during the pause must be passed over while it still lasts.
	if err := cmp.Or(checkPause(p), d.readAll(ctx)); err != nil {
		return rpc.PauseResult{}, err
	}
	changed, err := d.memory.Resume(ctx, p.Project, p.SessionID, p.All)
	return d.pauseResult(ctx, changed, err)
}

func (d *daemon) pauseResult(ctx context.Context, changed bool, err error) (rpc.PauseResult, error) {
	if err != nil {
		return rpc.PauseResult{}, refusal(err)
	}
	if changed {
		d.lifecycle.pausesChanged.ring()
		d.semantic.RecheckRules()
		d.semantic.Interrupt()
	}
	pauses, err := store.Read(ctx, d.db, wirePauses)
	return rpc.PauseResult{Changed: changed, Pauses: pauses}, errors.Join(err, d.announcePauses(ctx))
}

func wirePauses(v store.View) ([]rpc.Pause, error) {
	out := []rpc.Pause{}
	pauses, err := v.Pauses(false)
	for _, pause := range pauses {
		out = append(out, rpc.Pause{Project: pause.ProjectName, SessionID: pause.Session, Since: pause.Since})
	}
	return out, err
}
