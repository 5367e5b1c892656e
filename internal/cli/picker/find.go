package picker

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"aforesaid/internal/launch/control"
	"aforesaid/rpc"
)

// The scopes, from the widest.
const (
	ScopeAll     = "all"
	ScopeProject = "project"
	ScopeBranch  = "branch"
)

// pageSize counts sessions, or for a search hits.
const pageSize = 50

// A Query selects sessions: those that match Text, best first, or without it the latest.
type Query struct {
	Text, Scope string
	Filter      rpc.Filter
	// Cwd and Branch are where the person is. Either may be empty.
	Cwd, Branch string
	// Typing takes the last word for unfinished.
	Typing bool
}

// Scopes lists those that make sense where the person is.
func (q Query) Scopes() []string {
	switch {
	case q.Cwd == "":
		return []string{ScopeAll}
	case q.Branch == "":
		return []string{ScopeAll, ScopeProject}
	}
	return []string{ScopeAll, ScopeProject, ScopeBranch}
}

// A Row is a session with its hits, best first. With hits, the session lacks most of its fields.
type Row struct {
	Session rpc.Session
	Hits    []rpc.Hit
}

// MarshalJSON gives only the fields that every row has.
func (r Row) MarshalJSON() ([]byte, error) {
	s := r.Session
	return json.Marshal(map[string]any{
		"agent": s.Agent, "session_id": s.SessionID, "short_id": s.ShortID, "title": s.Title, "project": s.Project, "hits": append([]rpc.Hit{}, r.Hits...),
	})
}

// Weak reports whether the session matches, but only weakly.
func (r Row) Weak() bool {
	return len(r.Hits) > 0 && !slices.ContainsFunc(r.Hits, func(h rpc.Hit) bool { return !h.Weak })
}

func (r Row) is(agent, id string) bool { return r.Session.Agent == agent && r.Session.SessionID == id }

// Found is the pages of a query that have been read.
type Found struct {
	Rows []Row `json:"sessions"`
	next string
}

// More reports whether there is another page.
func (f Found) More() bool { return f.next != "" }

// Find returns the pages in f, which it leaves as they are, and the next.
func Find(ctx context.Context, client *rpc.Client, q Query, f Found) (Found, error) {
	rows := append([]Row{}, f.Rows...)
	list := rpc.SessionListParams{Limit: pageSize, Cursor: f.next}.With(q.Filter)
	search := rpc.SearchParams{Query: q.Text, K: pageSize, Cwd: q.Cwd, Typing: q.Typing, Cursor: f.next}.With(q.Filter)
	if q.Scope != ScopeAll {
		list.Cwd, search.Scope = q.Cwd, ScopeProject
	}
	if q.Scope == ScopeBranch {
		list.Branch, search.Branch = q.Branch, q.Branch
	}
	if strings.TrimSpace(q.Text) == "" {
		page, err := control.Call(ctx, client, rpc.SessionList, list)
		for _, session := range page.Sessions {
			rows = append(rows, Row{Session: session})
		}
		return Found{rows, page.NextCursor}, err
	}
	page, err := control.Call(ctx, client, rpc.MemorySearch, search)
	// Weak hits go last, so that a session is listed and previewed by its best real match.
	strong := slices.DeleteFunc(slices.Clone(page.Hits), func(h rpc.Hit) bool { return h.Weak })
	weak := slices.DeleteFunc(page.Hits, func(h rpc.Hit) bool { return !h.Weak })
	for _, hit := range append(strong, weak...) {
		if i := slices.IndexFunc(rows, func(r Row) bool { return r.is(hit.Agent, hit.SessionID) }); i >= 0 {
			rows[i].Hits = append(slices.Clip(rows[i].Hits), hit)
		} else if hit.SessionShortID != "" {
			rows = append(rows, Row{sessionOf(hit), []rpc.Hit{hit}})
		}
	}
	return Found{rows, page.NextCursor}, err
}

// sessionOf has only what a list shows, which saves a call for each row.
func sessionOf(hit rpc.Hit) rpc.Session {
	return rpc.Session{
		Agent: hit.Agent, SessionID: hit.SessionID, ShortID: hit.SessionShortID, Title: hit.SessionTitle, Project: hit.Project, Updated: hit.Time,
		Machine: hit.Machine, Teammate: hit.Teammate,
	}
}
