package store

import (
	"maps"
	"strings"
)

// A Selection has the numbers of memories, each with that of its session. A nil one stands for all.
type Selection map[int64]int64

// Has reports whether s lets a memory through.
func (s Selection) Has(memory int64) bool {
	_, ok := s[memory]
	return ok || s == nil
}

// selectInto runs a query for the numbers of memories and their sessions.
func (v View) selectInto(s Selection, query string, args ...any) error {
	rows, err := list(v.conn, pair[int64], query, args...)
	for _, row := range rows {
		s[row[0]] = row[1]
	}
	return err
}

// WorkFilter selects memories by where they belong and what was done in them. Its zero fields let all through.
type WorkFilter struct {
	Session, Branch, File, Commit, PullRequest string
}

// Select returns the memories that pass f.
func (v View) Select(f WorkFilter) (passing Selection, err error) {
	for _, part := range []struct {
		value string
		find  func(string) (Selection, error)
	}{
		{f.Session, v.ofSession},
		{f.Branch, v.onBranch},
		{f.File, v.touching},
		{f.Commit, func(hash string) (Selection, error) { return v.leadingTo(ActionCommit, hash) }},
		{f.PullRequest, func(name string) (Selection, error) { return v.leadingTo(ActionPullRequest, name) }},
	} {
		if part.value == "" {
			continue
		}
		found, err := part.find(part.value)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(found, func(memory, _ int64) bool { return !passing.Has(memory) })
		passing = found
	}
	return passing, nil
}

func (v View) ofSession(id string) (Selection, error) {
	found := Selection{}
	return found, v.selectInto(found, "SELECT m.num, m.session FROM sessions s JOIN memories m ON m.session = s.num WHERE s.id = ?", id)
}

// onBranch takes a name or a pattern. Git allows none of GLOB's special characters in a name.
func (v View) onBranch(branch string) (Selection, error) {
	found := Selection{}
	return found, v.selectInto(found, "SELECT num, session FROM memories WHERE branch GLOB ? AND branch <> ''", branch)
}

// Makers lists the memories that made a commit or a pull request, as action says, latest first.
// A commit's name is its hash or the start of it, and a pull request's is its number or address.
func (v View) Makers(action, name string) ([]int64, error) {
	// Git prints a short hash, so the name may be the longer of the two.
	return list(v.conn, column[int64], `SELECT DISTINCT e.memory FROM sessions s CROSS JOIN entries e
		ON e.session = s.num AND e.key >= ?1 AND e.key < ?1 || '~'
		WHERE iif(e.action = 'commit', instr(e.input, ?2) = 1 OR instr(?2, e.input) = 1, ?2 IN (e.input, lower(e.text))) ORDER BY e.time DESC`,
		AnnotationKey(action, ""), strings.ToLower(name))
}

// leadingTo selects each of the Makers with the memories before it, back to the session's
// previous maker. The exchange that commits often says no more than "commit this".
func (v View) leadingTo(action, name string) (Selection, error) {
	found := Selection{}
	makers, err := v.Makers(action, name)
	for _, maker := range makers {
		err := v.selectInto(found, `SELECT m.num, m.session FROM memories maker JOIN memories m ON m.session = maker.session
			WHERE maker.num = ?1 AND m.time <= maker.time AND m.time > coalesce((
				SELECT max(earlier.time) FROM entries e JOIN memories earlier ON earlier.num = e.memory
				WHERE e.session = maker.session AND e.key >= ?2 AND e.key < ?2 || '~' AND earlier.time < maker.time), -1 << 63)`,
			maker, AnnotationKey(action, ""))
		if err != nil {
			return nil, err
		}
	}
	return found, err
}
