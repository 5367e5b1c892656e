package memory

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"time"

	"aforesaid/internal/delivery"
	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// Pause stops capture for a project, a session, or with neither for everything.
// It reports whether that was not so already.
func (w *Writer) Pause(ctx context.Context, projectName, session string) (changed bool, err error) {
	err = w.Change(ctx, func(c Change) error {
		pause, err := pauseOf(c.Tx, projectName, session)
		if err == nil {
			changed, err = c.Tx.AddPause(pause)
		}
		return err
	})
	return changed, err
}

// Resume ends that pause, or with all every pause.
func (w *Writer) Resume(ctx context.Context, projectName, session string, all bool) (changed bool, err error) {
	err = w.Change(ctx, func(c Change) error {
		pause, err := pauseOf(c.Tx, projectName, session)
		if err == nil {
			changed, err = c.Tx.EndPause(pause, all, time.Now())
		}
		return err
	})
	return changed, err
}

// pauseOf creates a directory's project, so that it can be paused before its first session.
func pauseOf(tx *store.Tx, name, session string) (pause store.Pause, err error) {
	var found store.Project
	if filepath.IsAbs(name) {
		var location project.Location
		if location, err = registry.Locate(tx.View, name); err == nil {
			// Its deleted worktrees and other clones are paused with it.
			if err = errors.Join(registry.Remember(tx, name, location), registry.Join(tx, location)); err == nil {
				found, err = registry.Ensure(tx, location)
			}
		}
	} else if name != "" {
		found, err = registry.Named(tx.View, name)
	}
	return store.Pause{Project: found.Num, Session: session, Since: time.Now()}, err
}

var errUnpublished = errors.New("the hooks cannot be told which pauses are in force")

// publishPauses follows every commit, so that no caller has to know which
// commits matter. It needs the lock.
func (w *Writer) publishPauses(ctx context.Context) error {
	pauses, err := store.Read(context.WithoutCancel(ctx), w.db, pausesInForce)
	if err != nil || reflect.DeepEqual(pauses, w.published) {
		return err
	}
	w.published = nil
	if err := w.onPauses(pauses); err != nil {
		return fmt.Errorf("%w: %w", errUnpublished, err)
	}
	w.published = pauses
	return nil
}

// pausesInForce never returns nil.
func pausesInForce(v store.View) ([]delivery.Paused, error) {
	pauses, err := v.Pauses(false)
	if err != nil {
		return nil, err
	}
	inForce := make([]delivery.Paused, len(pauses))
	for i, pause := range pauses {
		inForce[i].Session = pause.Session
		if pause.Project == 0 {
			continue
		}
		paused, err := v.Project(pause.Project)
		if err != nil {
			return nil, err
		}
		ties, err := registry.TiesOf(v, paused)
		if err != nil {
			return nil, err
		}
		inForce[i].Names, inForce[i].Roots, inForce[i].Remotes = []string{paused.Name}, ties.Roots, ties.Remotes
	}
	return inForce, nil
}
