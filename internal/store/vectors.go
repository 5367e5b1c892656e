package store

// Vector is a memory's meaning to one embedder. A Memory below zero numbers a
// built-in text instead.
type Vector struct {
	Memory int64
	// Seq is the memory's change when its text was read, and Hash is of that text.
	Seq, Hash int64
	Scale     float32
	// Bytes are signed, and empty for a memory with nothing to embed.
	Bytes []byte
}

// EnsureEmbedder returns the number under which an embedder's vectors are kept.
func (tx *Tx) EnsureEmbedder(id string) (int64, error) {
	if err := tx.run("INSERT INTO embedders (id) SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM embedders WHERE id = ?1)", id); err != nil {
		return 0, err
	}
	return first(tx.conn, column[int64], "SELECT num FROM embedders WHERE id = ?", id)
}

// VectorChange is a change with what is stored now. Num is zero for a deleted
// memory, and Vector.Seq for one with no vector.
type VectorChange struct {
	Change
	Heading
	Session int64
	Vector  Vector
}

// VectorChanges is Changes with each memory's vector.
func (v View) VectorChanges(embedder, after int64, limit int) ([]VectorChange, error) {
	return list(v.conn, func(c *VectorChange) []any {
		return []any{&c.Seq, &c.Memory, &c.Num, &c.Project, &c.Kind, &c.Agent, millis{&c.Time}, &c.Session, &c.Vector.Seq, &c.Vector.Scale, &c.Vector.Bytes}
	}, `SELECT c.seq, c.memory, coalesce(m.num, 0), coalesce(m.project, 0), coalesce(m.kind, ''), coalesce(s.agent, ''), coalesce(m.time, 0),
			coalesce(m.session, 0), coalesce(x.seq, 0), coalesce(x.scale, 0.0), x.vector
		FROM changes c LEFT JOIN memories m ON m.num = c.memory LEFT JOIN sessions s ON s.num = m.session
		LEFT JOIN vectors x ON x.memory = c.memory AND x.embedder = ?
		WHERE c.seq > ? ORDER BY c.seq LIMIT ?`, embedder, after, limit)
}

// LastChange returns the seq of a memory's latest change.
func (v View) LastChange(memory int64) (int64, error) {
	return first(v.conn, column[int64], "SELECT seq FROM changes WHERE memory = ?", memory)
}

// VectorOfText returns any stored vector of the text with that hash, or one with no bytes.
func (v View) VectorOfText(embedder, hash int64) (Vector, error) {
	return first(v.conn, func(x *Vector) []any { return []any{&x.Scale, &x.Bytes} },
		"SELECT scale, vector FROM vectors WHERE embedder = ? AND hash = ? LIMIT 1", embedder, hash)
}

// PutVector stores x unless its memory has changed since it was read. So what
// was forgotten while it was being embedded does not come back.
func (tx *Tx) PutVector(embedder int64, x Vector) (stored bool, err error) {
	return tx.change(`INSERT INTO vectors (embedder, memory, seq, hash, scale, vector) SELECT ?1, ?2, ?3, ?4, ?5, coalesce(?6, x'')
		WHERE ?2 < 0 OR EXISTS (SELECT 1 FROM changes c JOIN memories m ON m.num = c.memory WHERE c.memory = ?2 AND c.seq = ?3)
		ON CONFLICT DO UPDATE SET seq = excluded.seq, hash = excluded.hash, scale = excluded.scale, vector = excluded.vector`,
		embedder, x.Memory, x.Seq, x.Hash, float64(x.Scale), x.Bytes)
}

// OtherEmbedder returns any embedder but that one, or zero.
func (v View) OtherEmbedder(than int64) (int64, error) {
	return first(v.conn, column[int64], "SELECT num FROM embedders WHERE num <> ? LIMIT 1", than)
}

// DropVectors deletes some of an embedder's vectors, and with the last of them the embedder.
func (tx *Tx) DropVectors(embedder int64) (more bool, err error) {
	if more, err = tx.change("DELETE FROM vectors WHERE num IN (SELECT num FROM vectors WHERE embedder = ? LIMIT 500)", embedder); !more && err == nil {
		err = tx.run("DELETE FROM embedders WHERE num = ?", embedder)
	}
	return more, err
}

// SessionDir returns the directory in which a session began.
func (v View) SessionDir(session int64) (string, error) {
	return first(v.conn, column[string], "SELECT dir FROM sessions WHERE num = ?", session)
}

// Source is where a text comes from, as far as that is known.
type Source struct {
	Dir, SessionDir, SessionID string
	// File is a document's.
	File    string
	Project int64
}

// CountMemories counts the memories of every kind.
func (v View) CountMemories() (int, error) {
	return first(v.conn, column[int], "SELECT count(*) FROM memories")
}
