package fixes

import (
	"cmp"
	"slices"
	"strings"

	"aforesaid/internal/store"
)

// Recurring returns a line for each of the failures that most of the project's
// recent sessions met, if at least three did and a fix is known. It may be "".
func Recurring(v store.View, to Asker) (string, error) {
	const recentSessions, mostFailures, leastSessions, mostKinds, mostLines = 20, 100, 3, 4, 2
	calls, err := v.FailedCalls(store.CallFilter{Project: to.Project, Sessions: recentSessions, Limit: mostFailures})
	if err != nil {
		return "", err
	}
	var kinds []string
	failures, sessions := map[string][]attempt{}, map[string][]int64{}
	for _, a := range attempts(calls) {
		kind := a.kind()
		failures[kind] = append(failures[kind], a)
		if kind == "" || !a.Quotable || slices.Contains(sessions[kind], a.Session) {
			continue
		}
		if sessions[kind] = append(sessions[kind], a.Session); len(sessions[kind]) == leastSessions {
			kinds = append(kinds, kind)
		}
	}
	slices.SortStableFunc(kinds, func(a, b string) int { return cmp.Compare(len(sessions[b]), len(sessions[a])) })
	var lines []string
	for _, kind := range kinds[:min(len(kinds), mostKinds)] {
		found, err := standing(v, to, failures[kind], func(Fix) bool { return true })
		if err != nil {
			return "", err
		}
		if len(found) > 0 && len(lines) < mostLines {
			lines = append(lines, found[0].warning(len(sessions[kind])))
		}
	}
	return strings.Join(lines, "\n"), nil
}
