package memory

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// Pause stops capture for a project, a session, or with neither for everything.
// It reports whether that was not so already.
func (m *Writer) Pause(ctx context.Context, projectName, session string) (changed bool, err error) {
	err = m.change(ctx, func(tx *store.Tx) error {
		pause, err := pauseOf(tx, projectName, session)
		if err == nil {
			changed, err = tx.AddPause(pause)
		}
		return err
	})
	return changed, err
}

// Resume ends that pause, or with all every pause.
func (m *Writer) Resume(ctx context.Context, projectName, session string, all bool) (changed bool, err error) {
	err = m.change(ctx, func(tx *store.Tx) error {
		pause, err := pauseOf(tx, projectName, session)
		if err == nil {
			changed, err = tx.EndPause(pause, all, time.Now())
		}
		return err
	})
	return changed, err
}

// pauseOf creates a directory's project, so that it can be paused before its first session.
func pauseOf(tx *store.Tx, name, session string) (pause store.Pause, err error) {
	var found store.Project
	if filepath.IsAbs(name) {
		var place project.Location
		if place, err = registry.Locate(tx.View, name); err == nil {
			found, err = registry.Ensure(tx, place)
		}
	} else if name != "" {
		found, err = registry.Named(tx.View, name)
	}
	return store.Pause{Project: found.Num, Session: session, Since: time.Now()}, err
}

// Move gives a project a new directory or new names.
type Move struct {
	Project, To, Name, Workspace string
}

// Moved is a project before and after a move, and any that was merged into it.
type Moved struct {
	Before, After, Merged store.ProjectTotals
}

var errPreview = errors.New("only a preview")

// Move makes the move, or without confirm only says what it would do. The old
// directory stays bound, since old transcripts go on naming it.
func (m *Writer) Move(ctx context.Context, move Move, confirm bool) (moved Moved, err error) {
	err = m.change(ctx, func(tx *store.Tx) error {
		p, err := registry.Named(tx.View, move.Project)
		if err != nil {
			return err
		}
		if moved.Before, err = totalsOf(tx.View, p.Num); err != nil {
			return err
		}
		if move.To != "" {
			if p, moved.Merged, err = relocate(tx, p, move.To); err != nil {
				return err
			}
		}
		p.Name, p.Workspace = cmp.Or(move.Name, p.Name), cmp.Or(move.Workspace, p.Workspace)
		if err := tx.UpdateProject(p); err != nil {
			return err
		}
		if moved.After, err = totalsOf(tx.View, p.Num); err == nil && !confirm {
			return errPreview // which rolls it all back
		}
		return err
	})
	if errors.Is(err, errPreview) {
		err = nil
	}
	return moved, err
}

func relocate(tx *store.Tx, p store.Project, dir string) (_ store.Project, merged store.ProjectTotals, err error) {
	place, err := registry.Locate(tx.View, dir)
	if err != nil {
		return p, merged, err
	}
	there, err := registry.Lookup(tx.View, place)
	if err == nil && there.Num != 0 && there.Num != p.Num {
		if merged, err = totalsOf(tx.View, there.Num); err == nil {
			err = tx.MergeProject(there.Num, p.Num)
		}
	}
	if err != nil {
		return p, merged, err
	}
	proposed := registry.Proposed(place)
	p.Root, p.Name, p.Workspace = proposed.Root, cmp.Or(place.Name, p.Name), cmp.Or(place.Workspace, p.Workspace)
	return p, merged, tx.BindKey(registry.Key(place), p.Num)
}

func totalsOf(v store.View, num int64) (store.ProjectTotals, error) {
	totals, err := v.Projects(num)
	if err != nil {
		return store.ProjectTotals{}, err
	}
	return totals[0], nil
}
