package transcript

import (
	"maps"
	"math"
	"slices"
	"time"
)

// A catalog says how to find the sessions of a database, and those that have changed.
type catalog struct {
	// all lists every session, or only the one that is named.
	all func(only string) []listed
	// growing has the tables to which a session adds rows, each with the SQL for a row's session.
	growing map[string]string
	// counters has the sessions for which the database counts every change, if it does.
	counters map[string]int64
}

// databaseMark is what a listing of a database has seen.
type databaseMark struct {
	modified time.Time
	lastRows map[string]lastRow
	counters map[string]int64
	// written is set if the file had changed since the listing before. A commit may show only after that.
	written bool
	// latest are the sessions that were written last, oldest first, each with the time at which that was seen.
	latest []listed
}

// lastRow is the row that was last added to a table.
type lastRow struct {
	number  int64
	session string
}

func (c catalog) lastRow(db *database, table string, upTo int64) (row lastRow) {
	db.rows("SELECT rowid, coalesce("+c.growing[table]+", '') FROM "+table+" WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1", upTo).first(&row.number, &row.session)
	return row
}

// A row can change in place with no other sign. So many sessions are followed for that, for so long.
const latestLen, latestFor = 8, 15 * time.Minute

// listDatabase is a store's list. The first listing looks at every session. Later ones go by the counters
// and by the rows that were added, and look at all of a small database after a write that left neither sign.
func listDatabase(file string, mark any, describe func(db *database) (catalog, error)) (sessions []listed, next any, err error) {
	before, _ := mark.(databaseMark)
	err = withDatabase(file, func(db *database) error {
		sessions, next = nil, nil
		if len(db.tables) == 0 { // its program is just making it
			return nil
		}
		c, err := describe(db)
		if err == nil {
			sessions, next = c.changedSince(db, before)
		}
		return err
	})
	return sessions, next, err
}

func (c catalog) changedSince(db *database, before databaseMark) ([]listed, databaseMark) {
	now := databaseMark{modified: db.modified, lastRows: map[string]lastRow{}, counters: c.counters, written: !db.modified.Equal(before.modified)}
	whole := false
	for table := range c.growing {
		earlier, known := before.lastRows[table]
		now.lastRows[table] = c.lastRow(db, table, math.MaxInt64)
		// Row numbers are used again after a deletion.
		there := c.lastRow(db, table, earlier.number)
		whole = whole || !known || now.lastRows[table].number < earlier.number || there.number == earlier.number && there != earlier
	}
	var sessions []listed
	if whole {
		sessions = c.all("")
	} else {
		sessions = c.signalled(db, before)
	}
	slices.SortStableFunc(sessions, func(a, b listed) int { return a.updated.Compare(b.updated) })
	now.latest = slices.DeleteFunc(slices.Clone(before.latest), func(s listed) bool { return db.modified.Sub(s.updated) > latestFor })
	for _, s := range lastN(sessions, latestLen) {
		others := slices.DeleteFunc(now.latest, func(other listed) bool { return other.id == s.id })
		now.latest = lastN(append(others, listed{id: s.id, updated: db.modified}), latestLen)
	}

	// What may have changed without a new revision is listed again with none.
	unsure := map[string]bool{}
	for id := range before.counters {
		if _, present := c.counters[id]; !present {
			unsure[id] = true
		}
	}
	unexplained := whole || len(sessions) == 0 && now.written
	if unexplained && !whole && db.small {
		sessions = c.all("")
	}
	for _, s := range slices.Concat(before.latest, now.latest) {
		if _, counted := c.counters[s.id]; unexplained || !counted && (now.written || before.written) {
			unsure[s.id] = true
		}
	}
	for i, s := range sessions {
		if unsure[s.id] {
			sessions[i].revision = 0
			delete(unsure, s.id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(unsure)) {
		sessions = append(sessions, listed{id: id, updated: db.modified})
	}
	return sessions, now
}

// signalled lists the sessions whose counter has moved, or that have new rows.
func (c catalog) signalled(db *database, before databaseMark) (sessions []listed) {
	seen := map[string]bool{"": true}
	for id, count := range c.counters {
		if earlier, known := before.counters[id]; !known || count != earlier {
			seen[id] = true
			sessions = append(sessions, c.all(id)...)
		}
	}
	for table, session := range c.growing {
		var id string
		for range db.rows("SELECT DISTINCT coalesce("+session+", '') FROM "+table+" NOT INDEXED WHERE rowid > ?", before.lastRows[table].number).into(&id) {
			if !seen[id] {
				seen[id] = true
				sessions = append(sessions, listed{id: id})
			}
		}
	}
	for i := range sessions {
		sessions[i].updated = db.modified
	}
	return sessions
}

// oneOrAll is the SQL that compares an id with the parameter only, of which "" matches all.
func oneOrAll(only string) string {
	if only == "" {
		return "> ?"
	}
	return "= ?"
}
