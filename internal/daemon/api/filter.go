package api

import (
	"regexp"
	"strings"

	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

var (
	commitName = regexp.MustCompile(`^[0-9a-fA-F]{1,64}$`)
	// An address may go on to one of the request's tabs or comments.
	requestName = regexp.MustCompile(`^[#!]?(\d+)$|^(https?://\S+/(?:pull|merge_requests)/\d+)(?:[/#?]\S*)?$`)
)

func filterOf(f rpc.Filter) (recall.Filter, error) {
	filter := recall.Filter{
		Project: f.Project, Agent: strings.ToLower(f.Agent), Since: f.Since, Until: f.Until,
		WorkFilter: store.WorkFilter{Branch: strings.TrimSpace(f.Branch), File: f.File, Commit: strings.TrimSpace(f.Commit)},
	}
	if name := requestName.FindStringSubmatch(strings.TrimSpace(f.PullRequest)); name != nil {
		filter.PullRequest = name[1] + name[2]
	}
	switch {
	case f.Commit != "" && !commitName.MatchString(filter.Commit):
		return filter, invalid("commit is %.80q; give its hash, or the start of that", f.Commit)
	case f.PullRequest != "" && filter.PullRequest == "":
		return filter, invalid("the pull request is %.200q; give its number or its address", f.PullRequest)
	case !f.Until.IsZero() && f.Until.Before(f.Since):
		return filter, invalid("until is before since; swap them")
	}
	return filter, nil
}
