package transcript

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"time"

	"aforesaid/internal/text/pattern"
)

// openCodeStore describes OpenCode's database, or that of Kilo, which has the same tables.
func openCodeStore(agent string) store {
	return store{
		agent: agent, deletesUndone: true,
		// Releases from other channels add the channel's name.
		claims: matches(pattern.Lazy(`(?:^|/)` + agent + `(?:-[\w.-]+)?\.db$`)),
		list:   func(file string, mark any) ([]listed, any, error) { return listDatabase(file, mark, openCodeCatalog) },
		read: func(c *conversation, s *storedSession) error {
			return s.inDatabase(c, func(db *database) error { return readOpenCode(db, c, s) })
		},
	}
}

// openCodeTables names the tables of one major version. An upgrade copies the
// sessions with their ids and keeps the old tables, so a database may have both.
type openCodeTables struct {
	version                   int
	sessions, messages, parts string
	// kind is the SQL for a message's type, where that is not in its data.
	kind, messageOrder, partOrder string
}

var openCodeVersions = []openCodeTables{
	{1, "session", "message", "part", "''", "time_created, id", "id"},
	{2, "session_v2", "session_message", "session_part", "type", "seq", "ordinal"},
}

func openCodeTablesIn(db *database) (found []openCodeTables, err error) {
	for _, t := range openCodeVersions {
		if db.tables[t.sessions] && db.tables[t.messages] {
			found = append(found, t)
		}
	}
	if len(found) == 0 && len(db.tables) > 0 {
		return nil, errOtherTables
	}
	return found, nil
}

func openCodeCatalog(db *database) (catalog, error) {
	versions, err := openCodeTablesIn(db)
	c := catalog{growing: map[string]string{}, counters: map[string]int64{}}
	for _, t := range versions {
		c.growing[t.messages] = "session_id"
		if t.version == 1 {
			c.growing[t.parts] = "session_id"
		}
	}
	var session string
	var count int64
	if db.tables["event_sequence"] { // early releases lack it
		for range db.rows("SELECT aggregate_id, seq FROM event_sequence").into(&session, &count) {
			c.counters[session] = count
		}
	}
	c.all = func(only string) (sessions []listed) {
		found := map[string]listed{}
		for _, t := range versions {
			var updated int64
			for range db.rows("SELECT id, time_updated, "+t.summary(db)+" FROM "+t.sessions+
				" s WHERE id "+oneOrAll(only), only).into(&session, &updated, &count) {
				revision := stampOf(found[session].revision, c.counters[session], updated, count)
				found[session] = listed{session, time.UnixMilli(updated), int64(revision)}
			}
		}
		for _, s := range found {
			sessions = append(sessions, s)
		}
		return sessions
	}
	return c, err
}

// summary is the SQL for a number that changes with the rows of session s. In a large database it only counts them, which reads none.
func (t *openCodeTables) summary(db *database) string {
	if !db.small {
		return "(SELECT count(*) FROM " + t.messages + " WHERE session_id = s.id)"
	}
	sum := func(table string) string {
		return "(SELECT coalesce(sum(time_updated + octet_length(data)), 0) FROM " + table + " WHERE session_id = s.id)"
	}
	if t.hasParts(db) {
		return sum(t.messages) + " + " + sum(t.parts)
	}
	return sum(t.messages)
}

// openCodeRow is a message that has yet to be read.
type openCodeRow struct {
	storedRow
	in       *openCodeTables
	id, kind string
	created  int64
}

func readOpenCode(db *database, c *conversation, s *storedSession) error {
	versions, err := openCodeTablesIn(db)
	var messages []openCodeRow
	var parent, dir, title, revert string
	var created, updated int64
	found := 0
	for i, t := range versions { // the later version's description stands
		if db.rows("SELECT coalesce(parent_id, ''), directory, "+db.optional(t.sessions, "title")+", "+db.optional(t.sessions, "revert")+
			", time_created, time_updated FROM "+t.sessions+" WHERE id = ?", s.id).first(&parent, &dir, &title, &revert, &created, &updated) {
			messages = versions[i].addMessages(db, s.id, messages)
			found++
		}
	}
	if found == 0 {
		return cmp.Or(err, fs.ErrNotExist)
	}
	if found > 1 {
		slices.SortStableFunc(messages, func(a, b openCodeRow) int { return cmp.Compare(a.created, b.created) })
	}
	c.Born = time.UnixMilli(created).UTC()
	c.setDir(dir)
	p := openCode{}
	if parent != "" {
		c.Session, c.SubAgent, p.subAgent = id(openCodeRoot(db, versions, parent)), true, id(s.id)
	}
	staged, _ := parseObject(revert)
	rows, undone := make([]storedRow, len(messages)), false
	for i, m := range messages {
		undone = undone || m.id == staged.str("messageID")
		rows[i] = storedRow{m.key, m.stamp, undone}
	}
	s.readChanged(c, rows, func(i int) {
		if data, parts, ok := messages[i].load(db, s); ok {
			p.parse(c, messages[i], data, parts)
		}
	})
	if c.time = time.UnixMilli(updated).UTC(); !openCodeUntitled.MatchString(title) {
		s.titleFirst(c, rows, title)
	}
	return nil
}

var openCodeUntitled = regexp.MustCompile(`^New session - \d{4}-`)

// openCodeRoot returns the session at the top of a sub-agent's parents.
func openCodeRoot(db *database, versions []openCodeTables, session string) string {
	const maxDepth = 8
	for range maxDepth {
		for _, t := range versions {
			db.rows("SELECT parent_id FROM "+t.sessions+" WHERE id = ? AND parent_id <> ''", session).first(&session)
		}
	}
	return session
}

// addMessages adds those of a session's messages that are not there yet. It reads none of their data.
func (t *openCodeTables) addMessages(db *database, session string, messages []openCodeRow) []openCodeRow {
	m := openCodeRow{in: t}
	var updated, length int64
	stamps, copied := map[string]uint32{}, map[string]bool{}
	for _, earlier := range messages {
		copied[earlier.id] = true
	}
	if t.hasParts(db) {
		for range db.rows("SELECT message_id, time_updated, octet_length(data) FROM "+t.parts+" WHERE session_id = ?", session).into(&m.id, &updated, &length) {
			stamps[m.id] += stampOf(updated, length)
		}
	}
	for range db.rows("SELECT id, "+t.kind+", time_created, time_updated, octet_length(data) FROM "+t.messages+
		" WHERE session_id = ? ORDER BY "+t.messageOrder, session).into(&m.id, &m.kind, &m.created, &updated, &length) {
		if m.key, m.stamp = id(m.id), stamps[m.id]+stampOf(m.id, updated, length); !copied[m.id] {
			messages = append(messages, m)
		}
	}
	return messages
}

// hasParts is false for the releases of version 2 that keep all parts in their messages.
func (t *openCodeTables) hasParts(db *database) bool { return t.version == 1 || db.tables[t.parts] }

func (m openCodeRow) load(db *database, s *storedSession) (data object, parts []object, ok bool) {
	var text string
	db.rows("SELECT "+bounded("data")+" FROM "+m.in.messages+" WHERE id = ?", m.id).first(&text)
	if data, ok = s.parse(text); !ok {
		return nil, nil, false
	}
	if m.in.hasParts(db) {
		for range db.rows("SELECT "+bounded("data")+" FROM "+m.in.parts+" WHERE message_id = ? ORDER BY "+m.in.partOrder, m.id).into(&text) {
			part, _ := s.parse(text) // a bad one keeps its place, by which the others are known
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		parts = blocks(data.get("content"))
	}
	return data, parts, true
}
