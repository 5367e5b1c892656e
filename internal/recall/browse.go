package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// ErrNotInSession is Timeline's error for a page around a memory that the session lacks.
var ErrNotInSession = errors.New("the session has no memory with the id")

// TimelineQuery selects a page of a session: its start, unless one of From, Before and Around is set.
type TimelineQuery struct {
	Agent, Session string
	Limit          int
	From, Before   store.PageKey
	Around         string
	Detail         store.Detail
}

// Timeline is a page of a session.
type Timeline struct {
	Session  store.ListedSession
	Memories []store.Memory
	// Next is where the page after starts, and Earlier is set if there is one before.
	Next    store.PageKey
	Earlier bool
}

// Timeline returns a page of a session, oldest first.
func (r *Reader) Timeline(ctx context.Context, q TimelineQuery) (Timeline, error) {
	return store.Read(ctx, r.db, func(v store.View) (t Timeline, err error) {
		if t.Session, err = findSession(v, q.Agent, q.Session); err != nil {
			return t, err
		}
		keys, err := v.Timeline(t.Session.Num)
		if err != nil {
			return t, err
		}
		from, to, err := q.window(v, keys)
		if err != nil {
			return t, err
		}
		t.Earlier = from > 0 && from < to
		if to < len(keys) {
			t.Next = keys[to]
		}
		var nums []int64
		for _, key := range keys[from:to] {
			nums = append(nums, key.Num)
		}
		t.Memories, err = v.Memories(nums, q.Detail)
		return t, err
	})
}

func (q TimelineQuery) window(v store.View, keys []store.PageKey) (from, to int, err error) {
	switch {
	case q.Around != "":
		num, err := v.MemoryNum(q.Around)
		at := slices.IndexFunc(keys, func(p store.PageKey) bool { return p.Num == num })
		if err == nil && at < 0 {
			err = fmt.Errorf("%w %.40q", ErrNotInSession, q.Around)
		}
		if err != nil {
			return 0, 0, err
		}
		from = max(0, min(at-q.Limit/2, len(keys)-q.Limit))
	case q.Before != store.PageKey{}:
		to, _ = slices.BinarySearchFunc(keys, q.Before, store.PageKey.Compare)
		return max(0, to-q.Limit), to, nil
	case q.From != store.PageKey{}:
		from, _ = slices.BinarySearchFunc(keys, q.From, store.PageKey.Compare)
	}
	return from, min(from+q.Limit, len(keys)), nil
}

// FileHistory lists the memories whose tools named the file at an absolute
// path, or the same file in another checkout of its project, newest first.
func (r *Reader) FileHistory(ctx context.Context, file string, before store.PageKey, limit int) ([]Hit, error) {
	return store.Read(ctx, r.db, func(v store.View) (hits []Hit, err error) {
		own, err := registry.Of(v, filepath.Dir(file), store.Session{})
		if err != nil {
			return nil, err
		}
		touches, err := v.Touches(filepath.Base(file), before)
		checkouts := checkouts{v, map[string]project.Location{}}
		inCheckout := checkouts.relative(filepath.Dir(file), file)
		for _, t := range touches {
			named := filepath.FromSlash(t.Path)
			if !filepath.IsAbs(named) && !path.IsAbs(t.Path) {
				named = filepath.Join(t.Dir, named)
			}
			same := named == file || t.Project == own && inCheckout != "" && checkouts.relative(t.Dir, named) == inCheckout
			if same && (len(hits) == 0 || hits[len(hits)-1].Num != t.Num) {
				m, err := v.Memory(t.Num, store.WithoutOutput)
				if err != nil {
					return nil, err
				}
				if hits = append(hits, Opening(m)); len(hits) == limit {
					break
				}
			}
		}
		return hits, cmp.Or(err, nameSessions(v, hits))
	})
}

// checkouts remembers where each directory's checkout is.
type checkouts struct {
	view      store.View
	locations map[string]project.Location
}

// relative returns the path of file from the top of dir's checkout, or "" if it is outside.
func (c checkouts) relative(dir, file string) string {
	location, known := c.locations[dir]
	if !known {
		location, _ = registry.Locate(c.view, dir) // a broken marker still leaves the checkout known
		c.locations[dir] = location
	}
	top := cmp.Or(location.Top, location.Root)
	// The location has its links resolved, and file may not.
	fromDir, err := filepath.Rel(dir, file)
	if err != nil {
		return ""
	}
	fromTop, err := filepath.Rel(top, filepath.Join(location.Dir, fromDir))
	if err != nil || strings.HasPrefix(fromTop, ".."+string(filepath.Separator)) {
		return ""
	}
	return fromTop
}

// Activity counts exchanges by quarter of an hour and agent, in a project or for "" in all.
func (r *Reader) Activity(ctx context.Context, project string, since time.Time) ([]store.Activity, error) {
	return store.Read(ctx, r.db, func(v store.View) (_ []store.Activity, err error) {
		var named store.Project
		if project != "" {
			if named, err = registry.Named(v, project); err != nil {
				return nil, err
			}
		}
		return v.Activity(named.Num, since)
	})
}
