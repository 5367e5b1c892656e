package rpc

import "time"

// Filter is what SearchParams and SessionListParams have in common. Its zero fields let everything through.
type Filter struct {
	// Project is a name, an id or an absolute directory.
	Project string
	Agent   string
	Branch  string
	// File is a path that a tool read or changed, or the end of one, in any case.
	File string
	// Commit is a hash or its start, and PullRequest a number or an address. Each keeps the
	// exchange that made it, and those before it since its session last made another.
	Commit, PullRequest string
	// Since and Until are inclusive.
	Since, Until time.Time
}

// Filter returns the fields of p that make a Filter.
func (p SearchParams) Filter() Filter {
	return Filter{p.Project, p.Agent, p.Branch, p.File, p.Commit, p.PullRequest, p.Since, p.Until}
}

// With returns p with the fields of f.
func (p SearchParams) With(f Filter) SearchParams {
	p.Project, p.Agent, p.Branch, p.File = f.Project, f.Agent, f.Branch, f.File
	p.Commit, p.PullRequest, p.Since, p.Until = f.Commit, f.PullRequest, f.Since, f.Until
	return p
}

// Filter returns the fields of p that make a Filter.
func (p SessionListParams) Filter() Filter {
	return Filter{p.Project, p.Agent, p.Branch, p.File, p.Commit, p.PullRequest, p.Since, p.Until}
}

// With returns p with the fields of f.
func (p SessionListParams) With(f Filter) SessionListParams {
	p.Project, p.Agent, p.Branch, p.File = f.Project, f.Agent, f.Branch, f.File
	p.Commit, p.PullRequest, p.Since, p.Until = f.Commit, f.PullRequest, f.Since, f.Until
	return p
}
