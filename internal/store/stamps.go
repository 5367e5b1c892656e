package store

import (
	"cmp"
	"encoding/json"

	"aforesaid/internal/base/kinds"
)

// VersionStamp reads into stamp which version is here under key, if that is recorded. It
// returns the remote that the version came from, or zero if it was made here.
func (v View) VersionStamp(key string, stamp any) (remote int64, err error) {
	type row struct {
		remote int64
		stamp  string
	}
	found, err := first(v.conn, func(r *row) []any { return []any{&r.remote, &r.stamp} },
		`SELECT remote, stamp FROM exchange_stamps WHERE memory = (SELECT num FROM memories WHERE id = ?1)
		UNION ALL SELECT remote, stamp FROM stamps WHERE key = ?1`, key)
	if found.stamp == "" || err != nil {
		return 0, err
	}
	return found.remote, json.Unmarshal([]byte(found.stamp), stamp)
}

// PutVersionStamp records that.
func (tx *Tx) PutVersionStamp(key string, remote int64, stamp any) error {
	text, err := json.Marshal(stamp)
	if err != nil {
		return err
	}
	stored, err := tx.change("INSERT OR REPLACE INTO exchange_stamps SELECT num, ?2, ?3 FROM memories WHERE id = ?1 AND kind = 'exchange'", key, remote, string(text))
	if stored || err != nil {
		return err
	}
	return tx.run("INSERT OR REPLACE INTO stamps VALUES (?, ?, ?)", key, remote, string(text))
}

// DropVersionStamp is for a memory that is erased, since a note's has a hash of its text.
func (tx *Tx) DropVersionStamp(memory int64) error {
	return cmp.Or(
		tx.run("DELETE FROM exchange_stamps WHERE memory = ?", memory),
		tx.run("DELETE FROM stamps WHERE key = (SELECT id FROM memories WHERE num = ?)", memory))
}

// EverMuted lists the ids that are muted, or that have a stamp under prefix and id.
func (v View) EverMuted(prefix string) ([]string, error) {
	return list(v.conn, column[string], `SELECT id FROM muted
		UNION SELECT substr(key, length(?1) + 1) FROM stamps WHERE key > ?1 AND key < ?1 || '~'`, prefix)
}

// IsMuted goes by an id, whose memory need not be stored.
func (v View) IsMuted(id string) (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM muted WHERE id = ?", id)
}

// Touch logs a change to a memory, if it is stored, so that whatever follows the log looks at it again.
func (tx *Tx) Touch(id string) error {
	num, err := tx.MemoryNum(id)
	if num != 0 {
		tx.markChanged(num)
	}
	return err
}

// A ChangeToSend is Received if the remote is sure to need nothing of it.
type ChangeToSend struct {
	Change
	Received bool
}

// ChangesToSend is Changes. It marks the exchanges that came from that remote, have no transcript here, and have
// no stamp under mutePrefix. On a new machine that is nearly all, and a look at each would take far longer.
func (v View) ChangesToSend(remote int64, mutePrefix string, after int64, limit int) ([]ChangeToSend, error) {
	return list(v.conn, func(c *ChangeToSend) []any { return []any{&c.Seq, &c.Memory, &c.Received} },
		`SELECT seq, memory, EXISTS (SELECT 1 FROM memories m CROSS JOIN exchange_stamps s ON s.memory = m.num
			WHERE m.num = c.memory AND s.remote = ? AND NOT EXISTS (SELECT 1 FROM stamps WHERE key = ? || m.id)
			AND NOT EXISTS (SELECT 1 FROM files WHERE session = m.session))
		FROM changes c WHERE seq > ? ORDER BY seq LIMIT ?`, remote, mutePrefix, after, limit)
}

// NotesChanged lists the notes that have changed after seq.
func (v View) NotesChanged(after int64) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT n.memory FROM notes n CROSS JOIN changes c ON c.memory = n.memory WHERE c.seq > ?", after)
}

// Removed returns the id and the kind of a memory that was deleted while there was a remote.
func (v View) Removed(num int64) (id, kind string, err error) {
	row, err := first(v.conn, pair[string], "SELECT id, kind FROM removed WHERE memory = ?", num)
	return row[0], row[1], err
}

// ClearEntries empties a memory that is about to be given a later version's entries.
func (tx *Tx) ClearEntries(num int64) error {
	tx.markChanged(num)
	return cmp.Or(tx.run("DELETE FROM touched WHERE memory = ?", num), tx.run("DELETE FROM entries WHERE memory = ?", num))
}

// MoveToEnd gives an exchange a new number, and so makes it its session's latest. previous is an id.
func (tx *Tx) MoveToEnd(id, previous string, age Age) error {
	const aside = -1
	m, readErr := tx.MemoryByID(id)
	previousNum, err := tx.MemoryNum(previous)
	if err := cmp.Or(readErr, err); err != nil {
		return err
	}
	const moveEntries = "UPDATE entries SET memory = ? WHERE memory = ?"
	if err := cmp.Or(tx.run(moveEntries, aside, m.Num), tx.DeleteMemory(m.Num)); err != nil {
		return err
	}
	m.Previous = previousNum
	num, err := tx.AddMemory(m, age)
	for _, e := range m.Entries {
		err = cmp.Or(err, tx.addTouches(num, e))
	}
	return cmp.Or(err, tx.run(moveEntries, num, aside))
}

// SetSessionOwner records on which other machine a session ran, and if it is not the person's, whose it is.
func (tx *Tx) SetSessionOwner(session int64, machine, teammate string) error {
	return tx.run("UPDATE sessions SET machine = ?2, teammate = ?3 WHERE num = ?1 AND (machine, teammate) <> (?2, ?3)", session, machine, teammate)
}

// ExchangeIDs lists a session's exchanges in the order in which they were stored.
func (v View) ExchangeIDs(session int64) ([]string, error) {
	return list(v.conn, column[string], "SELECT id FROM memories WHERE session = ? AND kind = 'exchange' ORDER BY num", session)
}

// ReadsSourceOf reports whether m's transcript, or its document's file, is read on this machine.
func (v View) ReadsSourceOf(m Memory) (bool, error) {
	if m.Kind != kinds.Document {
		return v.HasTranscript(m.Session)
	}
	file, err := v.File(m.Path)
	return file.Path != "" && !file.Missing, err
}

// StaysIn reports whether all of a session's work was in one project.
func (v View) StaysIn(session, project int64) (bool, error) {
	return first(v.conn, column[bool], "SELECT NOT EXISTS (SELECT 1 FROM memories WHERE session = ? AND kind = 'exchange' AND +project <> ?)", session, project)
}
