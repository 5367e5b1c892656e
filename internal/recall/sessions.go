package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/store"
)

// SessionQuery selects a page of sessions.
type SessionQuery struct {
	// Filter's Dir keeps one project's, and its Kind and Entity are not used.
	Filter
	// Text has words that must each be in what a list shows of a session.
	Text    string
	IDStart string
	Order   string
	Before  store.PageKey
	Limit   int
	// Brief leaves out what name and describe fill in.
	Brief bool
}

// Sessions lists sessions.
func (r *Reader) Sessions(ctx context.Context, q SessionQuery) ([]store.ListedSession, error) {
	return store.Read(ctx, r.db, func(v store.View) (page []store.ListedSession, err error) {
		filter := store.SessionFilter{Agent: q.Agent, IDStart: q.IDStart, Since: q.Since, Until: q.Until, Order: q.Order, Before: q.Before}
		if q.Dir != "" || q.Project != "" {
			if filter.Project, err = q.project(v); filter.Project == 0 || err != nil {
				return nil, err
			}
		}
		passing, err := v.Select(q.WorkFilter)
		if err != nil {
			return nil, err
		}
		worked := map[int64]bool{}
		for _, session := range passing {
			worked[session] = true
		}
		wanted := strings.Fields(strings.ToLower(q.Text))
		if passing == nil && len(wanted) == 0 {
			filter.Limit = q.Limit
		}
		sessions, err := v.Sessions(filter)
		for _, s := range sessions {
			if passing != nil && !worked[s.Num] {
				continue
			}
			named := s
			if !q.Brief || len(wanted) > 0 {
				if err := cmp.Or(ctx.Err(), name(v, &named)); err != nil {
					return nil, err
				}
			}
			if !shows(named, wanted) {
				continue
			}
			if !q.Brief {
				s = named
				err = describe(v, &s)
			}
			if page = append(page, s); err != nil || len(page) == q.Limit {
				return page, err
			}
		}
		return page, err
	})
}

// name fills in what s is known by, and describe the rest.
func name(v store.View, s *store.ListedSession) (err error) {
	if s.Title, err = handoff.Title(v, s.Num); err == nil {
		s.Annotations, err = v.Annotations(s.Num)
	}
	return err
}

func describe(v store.View, s *store.ListedSession) error {
	var idErr, savesErr, endingErr error
	s.ShortID, idErr = v.ShortSessionID(s.ID)
	s.Saves, savesErr = v.Saves(s.Num)
	s.Ending, endingErr = handoff.Ending(v, s.Num)
	return cmp.Or(idErr, savesErr, endingErr)
}

func shows(s store.ListedSession, wanted []string) bool {
	texts := []string{s.Title, s.ProjectName, s.Branch, s.Agent, s.ID}
	for _, a := range s.Annotations {
		texts = append(texts, a.Input, a.Text)
	}
	shown := strings.ToLower(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(shown, word) })
}

// Errors of looking a session up.
var (
	ErrNoSession   = errors.New("no session has the id")
	ErrTwoSessions = errors.New("several sessions have an id that starts with")
)

// findSession takes a session's id, or the start of it. agent may be empty.
func findSession(v store.View, agent, id string) (s store.ListedSession, err error) {
	const shortest = 4
	// A list marks a session whose transcript is gone with a star.
	start := strings.TrimSuffix(strings.Trim(id, "[] \t"), "*")
	sessions, err := v.Sessions(store.SessionFilter{Agent: agent, ID: id, Limit: 2})
	if len(sessions) == 0 && len(start) >= shortest && err == nil {
		sessions, err = v.Sessions(store.SessionFilter{Agent: agent, IDStart: start, Limit: 2})
	}
	switch {
	case err != nil:
		return s, err
	case len(sessions) == 0:
		return s, fmt.Errorf("%w %.80q", ErrNoSession, id)
	case len(sessions) > 1:
		a, b := sessions[0], sessions[1]
		return s, fmt.Errorf("%w %.80q, such as %.80q of %s and %.80q of %s", ErrTwoSessions, id, a.ID, a.Agent, b.ID, b.Agent)
	}
	s = sessions[0]
	err = cmp.Or(name(v, &s), describe(v, &s))
	return s, err
}

// SessionName is what a person knows a session by.
type SessionName struct{ ShortID, Title string }

// nameSessions gives each hit the name of its session.
func nameSessions(v store.View, hits []Hit) error {
	names := map[int64]SessionName{0: {}}
	for i, hit := range hits {
		known, ok := names[hit.Session]
		if !ok {
			var idErr, titleErr error
			known.ShortID, idErr = v.ShortSessionID(hit.SessionID)
			known.Title, titleErr = handoff.Title(v, hit.Session)
			if err := cmp.Or(idErr, titleErr); err != nil {
				return err
			}
			names[hit.Session] = known
		}
		hits[i].SessionName = known
	}
	return nil
}

// A Placed memory knows its session's name, and the ids of the exchanges on either side.
type Placed struct {
	Hit
	PreviousID, NextID string
}

// Place says where m stands in its session.
func (r *Reader) Place(ctx context.Context, m store.Memory) (Placed, error) {
	return store.Read(ctx, r.db, func(v store.View) (placed Placed, err error) {
		hits := []Hit{Opening(m)}
		if placed.PreviousID, placed.NextID, err = v.Neighbours(m); err == nil {
			err = nameSessions(v, hits)
		}
		placed.Hit = hits[0]
		return placed, err
	})
}
