package store

import "cmp"

// Segment is a file on a remote that this home has read or written.
type Segment struct {
	Num, Remote int64
	Name        string
	// Author is the machine whose items it has.
	Author string
	// Size is on the storage. Bytes is that of its items, and Waste that of the outdated ones.
	Size, Bytes, Waste int64
	// Erased is set once it holds something that was forgotten.
	Erased bool
}

// Holding is an item in a segment.
type Holding struct {
	Key string
	// Seq orders the items that one author has sent under one key. Sum is of the content.
	Seq int64
	Sum string
	// Source is the id of the memory that its text is from, or "" if it has no text.
	Source   string
	Bytes    int
	Outdated bool
	// Forgotten is filled on reading only.
	Forgotten bool
}

// Segments lists those of a remote, in the order in which they became known.
func (v View) Segments(remote int64) ([]Segment, error) {
	return list(v.conn, func(s *Segment) []any {
		return []any{&s.Num, &s.Remote, &s.Name, &s.Author, &s.Size, &s.Bytes, &s.Waste, &s.Erased}
	}, "SELECT num, remote, name, author, size, bytes, waste, erased FROM segments WHERE remote = ? ORDER BY num", remote)
}

// isForgotten is a condition on a holding h.
const isForgotten = "EXISTS (SELECT 1 FROM tombstones WHERE hash = h.source AND reason = 'forgotten')"

// heldOn joins each holding h of the key ?2 to its segment s on the remote ?1.
const heldOn = "holdings h INDEXED BY holdings_by_key CROSS JOIN segments s ON s.num = h.segment WHERE s.remote = ?1 AND h.key = ?2"

// AddSegment records a segment, and which of its author's items are outdated now.
func (tx *Tx) AddSegment(s Segment, holdings []Holding) error {
	for _, h := range holdings {
		s.Bytes += int64(h.Bytes)
	}
	num, err := tx.insert("INSERT INTO segments (remote, name, author, size, bytes) VALUES (?, ?, ?, ?, ?)", s.Remote, s.Name, s.Author, s.Size, s.Bytes)
	for _, h := range holdings {
		err = cmp.Or(err, tx.run("INSERT OR IGNORE INTO holdings (segment, key, seq, sum, source, bytes) VALUES (?, ?, ?, ?, ?, ?)", num, h.Key, h.Seq, h.Sum, h.Source, h.Bytes))
	}
	const twins = `FROM holdings own CROSS JOIN holdings other INDEXED BY holdings_by_key ON other.key = own.key AND other.seq <> own.seq
		CROSS JOIN segments s ON s.num = other.segment WHERE own.segment = ?1 AND s.remote = ?2 AND s.author = ?3`
	return cmp.Or(err,
		tx.run(`UPDATE holdings SET outdated = 1 WHERE NOT outdated AND (segment, key) IN
			(SELECT iif(own.seq < other.seq, own.segment, other.segment), own.key `+twins+")", num, s.Remote, s.Author),
		tx.run("UPDATE segments SET erased = 1 WHERE num = ?1 AND EXISTS (SELECT 1 FROM holdings h WHERE segment = ?1 AND "+isForgotten+")", num))
}

// DeleteSegment deletes what is known of a segment.
func (tx *Tx) DeleteSegment(num int64) error {
	return tx.script("DELETE FROM holdings WHERE segment = ?1; DELETE FROM segments WHERE num = ?1", num)
}

// MarkErasedSegments marks a remote's segments that hold something forgotten. An outdated
// item counts too: it may be an earlier form, under another id, of what was forgotten.
func (tx *Tx) MarkErasedSegments(remote int64) error {
	return tx.run(`UPDATE segments SET erased = 1 WHERE remote = ? AND NOT erased AND EXISTS
		(SELECT 1 FROM holdings h WHERE segment = segments.num AND source <> '' AND (outdated OR `+isForgotten+"))", remote)
}

// Holdings lists a segment's items.
func (v View) Holdings(segment int64) ([]Holding, error) {
	return list(v.conn, func(h *Holding) []any { return []any{&h.Key, &h.Seq, &h.Sum, &h.Source, &h.Outdated, &h.Forgotten} },
		"SELECT key, seq, sum, source, outdated, "+isForgotten+" FROM holdings h WHERE segment = ?", segment)
}

// Holds reports whether a remote has that content as anyone's latest item under key.
func (v View) Holds(remote int64, key, sum string) (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM "+heldOn+" AND h.sum = ?3 AND NOT h.outdated LIMIT 1", remote, key, sum)
}

// HoldsFrom reports whether a remote has an author's item under key, as of seq or later.
func (v View) HoldsFrom(remote int64, key, author string, seq int64) (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM "+heldOn+" AND s.author = ?3 AND h.seq >= ?4 LIMIT 1", remote, key, author, seq)
}

// HoldsOwnText reports whether a remote has text under key from any of the person's machines.
func (v View) HoldsOwnText(remote int64, key string) (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM "+heldOn+" AND s.author IN machines AND h.source <> '' AND NOT h.outdated LIMIT 1", remote, key)
}

// UnsentTombstones lists some hashes of what was forgotten that a remote has under no key of prefix and hash.
func (v View) UnsentTombstones(remote int64, prefix string, limit int) ([]string, error) {
	return list(v.conn, column[string], `SELECT hash FROM tombstones WHERE reason = 'forgotten'
		AND NOT EXISTS (SELECT 1 FROM `+heldOn+" || hash) ORDER BY hash LIMIT ?3", remote, prefix, limit)
}
