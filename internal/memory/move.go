package memory

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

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
func (w *Writer) Move(ctx context.Context, move Move, confirm bool) (moved Moved, err error) {
	err = w.Change(ctx, func(c Change) error {
		tx := c.Tx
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
	location, err := registry.Locate(tx.View, dir)
	if err != nil {
		return p, merged, err
	}
	there, err := registry.Lookup(tx.View, location)
	if err != nil {
		return p, merged, err
	}
	if there.Num != 0 && there.Num != p.Num {
		if merged, err = totalsOf(tx.View, there.Num); err != nil {
			return p, merged, err
		}
		if p, err = tx.MergeProject(there.Num, p.Num); err != nil {
			return p, merged, err
		}
	}
	p.Root = registry.Proposed(location).Root
	p.Name, p.Workspace = cmp.Or(location.Name, p.Name), cmp.Or(location.Workspace, p.Workspace)
	return p, merged, tx.BindKey(registry.Key(location), p.Num)
}

func totalsOf(v store.View, num int64) (store.ProjectTotals, error) {
	totals, err := v.Projects(num)
	if err != nil {
		return store.ProjectTotals{}, err
	}
	return totals[0], nil
}

// ProjectToShare returns the project with that name, id or absolute directory, and its git remotes. For a
// directory that has none yet, it creates one if create is set, and otherwise returns one with no number.
func (w *Writer) ProjectToShare(ctx context.Context, name string, create bool) (p store.Project, repositories []string, err error) {
	err = w.Change(ctx, func(c Change) error {
		if p, err = registry.Named(c.Tx.View, name); err == nil {
			ties, err := registry.TiesOf(c.Tx.View, p)
			repositories = ties.Remotes
			return err
		}
		if !errors.Is(err, registry.ErrNoProject) || !filepath.IsAbs(name) || project.IsGone(c.Tx.Looks, name) {
			return err
		}
		site, err := c.capturedSite(name)
		if err != nil {
			return err
		}
		repositories = []string{site.Location.Remote}
		if p = registry.Proposed(site.Location); create {
			p.Num, err = site.EnsureProject(c.Tx)
		}
		return err
	})
	return p, repositories, err
}
