package store

// Context is what a session's agent still has in view.
type Context struct {
	// Generation counts the session's compactions.
	Generation int64
	// From is the last memory that compaction has taken out of view.
	From int64
}

// Context returns the context of an agent's session, stored or not.
func (v View) Context(agent, session string) (Context, error) {
	return first(v.conn, func(c *Context) []any { return []any{&c.Generation, &c.From} },
		"SELECT generation, context_from FROM contexts WHERE session = ? AND agent = ?", session, agent)
}

// HasCopy reports whether the session has a memory of that origin after from.
func (v View) HasCopy(session, from int64, origin string) (bool, error) {
	return first(v.conn, column[bool],
		"SELECT 1 FROM memories INDEXED BY memories_by_origin WHERE origin = ? AND origin <> '' AND session = ? AND num > ?", origin, session, from)
}

// Compact records that the agent has lost sight of all that came before.
func (tx *Tx) Compact(agent, session string) error {
	return tx.run(`INSERT INTO contexts (agent, session, generation, context_from) VALUES (?, ?, 1, (SELECT coalesce(max(num), 0) FROM memories))
		ON CONFLICT DO UPDATE SET generation = generation + 1, context_from = excluded.context_from`, agent, session)
}

// PutCompaction is Compact for a transcript's record, which may be read again.
func (tx *Tx) PutCompaction(session Session, key string) error {
	added, err := tx.change("INSERT OR IGNORE INTO entries (memory, session, key, role) VALUES (0, ?, ?, 'compaction')", session.Num, key)
	if !added {
		return err
	}
	return tx.Compact(session.Agent, session.ID)
}
