package store

import "cmp"

// Who sent a prompt, where a person did not.
const (
	SenderScript = "script"
	// SenderImport is a client that has taken the exchange over from another agent.
	SenderImport = "import"
)

// SetSender records who sent an exchange's prompt.
func (tx *Tx) SetSender(memory int64, sender string) error {
	return tx.run("UPDATE memories SET sender = ? WHERE num = ?", sender, memory)
}

// MarkUndone records that the exchange with that id was rewound, whether or not it is stored.
func (tx *Tx) MarkUndone(id string) error {
	return tx.changeUndone("INSERT OR IGNORE INTO undone VALUES (?)", id)
}

// UnmarkUndone takes that back.
func (tx *Tx) UnmarkUndone(id string) error {
	return tx.changeUndone("DELETE FROM undone WHERE id = ?", id)
}

func (tx *Tx) changeUndone(statement, id string) error {
	changed, err := tx.change(statement, id)
	if !changed {
		return err
	}
	return tx.Touch(id)
}

// MarkNotTyped takes an exchange out of its session's count of human messages.
func (tx *Tx) MarkNotTyped(memory int64) error {
	return tx.run("UPDATE memories SET human = 0 WHERE num = ?", memory)
}

// SkipForSave keeps a human message that was just added from bringing a save nearer.
func (tx *Tx) SkipForSave(memory int64) error {
	return tx.run(`UPDATE sessions SET saved_at = saved_at + 1
		WHERE num = (SELECT session FROM memories WHERE num = ? AND human AND NOT marked_copy AND NOT duplicate)`, memory)
}

// DelegatedCalls lists the calls that are still kept with a session's sub-agents' reports, in order.
func (v View) DelegatedCalls(session int64) ([]KeyedEntry, error) {
	return list(v.conn, (*KeyedEntry).fields, keyedEntries+`WHERE role IN ('tool', 'annotation') AND memory IN
		(SELECT num FROM memories WHERE session = ? AND kind = 'observation' AND key GLOB 'report:*') ORDER BY memory, num`, session)
}

// ExchangeDuring returns the exchange that was under way when a sub-agent's report
// began, or zero unless that is certain: it must have gone on until then, or be
// waiting for a call. The exchange that really was may be withheld, or not yet read.
func (v View) ExchangeDuring(report int64) (int64, error) {
	return first(v.conn, column[int64], `WITH latest AS (
			SELECT m.num, r.time FROM memories r JOIN memories m ON m.session = r.session AND m.kind = 'exchange' AND m.time <= r.time
			WHERE r.num = ? ORDER BY m.time DESC, m.num DESC LIMIT 1)
		SELECT num FROM latest WHERE (SELECT e.time >= latest.time OR e.role = 'tool' AND e.outcome = '' AND e.time > 0
			FROM entries e WHERE e.memory = latest.num AND e.follows = 0 AND e.role <> 'annotation' ORDER BY e.num DESC LIMIT 1)`, report)
}

// HasPrompt reports whether an exchange of a project that was not imported opens with that text.
func (v View) HasPrompt(project, exceptSession int64, text string) (bool, error) {
	return first(v.conn, column[bool], `SELECT 1 FROM memories m JOIN entries e ON e.session = m.session AND e.key = m.key
		WHERE m.project = ? AND m.session <> ? AND m.kind = 'exchange' AND m.sender <> 'import' AND e.text = ? LIMIT 1`, project, exceptSession, text)
}

// ImportsOf lists the imported exchanges of the project's sessions whose first has that origin.
func (v View) ImportsOf(project int64, origin string) ([]int64, error) {
	return list(v.conn, column[int64], `SELECT num FROM memories WHERE sender = 'import' AND kind = 'exchange'
		AND session IN (SELECT session FROM memories INDEXED BY memories_by_origin WHERE origin = ? AND origin <> '' AND project = ?)`, origin, project)
}

// SetOrigin records what a memory is a copy of.
func (tx *Tx) SetOrigin(memory int64, origin string) error {
	return tx.run("UPDATE memories SET origin = ? WHERE num = ?", origin, memory)
}

// Uncorrected lists the latest of the memories that earlier readers stored.
func (v View) Uncorrected(limit int) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT memory FROM uncorrected ORDER BY memory DESC LIMIT ?", limit)
}

// MarkCorrected takes a memory off that list, or with false puts it on.
func (tx *Tx) MarkCorrected(memory int64, corrected bool) error {
	if corrected {
		long, err := tx.isLong(memory)
		if long { // earlier releases cut no chunks
			tx.markChanged(memory)
		}
		return cmp.Or(err, tx.run("DELETE FROM uncorrected WHERE memory = ?", memory))
	}
	tx.markChanged(memory) // which wakes the worker
	return tx.run("INSERT OR IGNORE INTO uncorrected VALUES (?)", memory)
}

// Annotations lists those of a session's exchanges that still stand, in order.
func (v View) Annotations(session int64) ([]KeyedEntry, error) {
	return v.annotations(session, "annotation:")
}

// AnnotationsOf is Annotations for one action.
func (v View) AnnotationsOf(session int64, action string) ([]KeyedEntry, error) {
	return v.annotations(session, AnnotationKey(action, ""))
}

// annotations takes the start of their keys, which ends in a colon. A semicolon sorts next.
func (v View) annotations(session int64, prefix string) ([]KeyedEntry, error) {
	return list(v.conn, (*KeyedEntry).fields, keyedEntries+`WHERE session = ?1 AND key >= ?2 AND key < rtrim(?2, ':') || ';'
		AND NOT EXISTS (SELECT 1 FROM memories m JOIN undone u ON u.id = m.id WHERE m.num = memory) ORDER BY time, num`, session, prefix)
}

// AnnotationKey names an annotation within its session.
func AnnotationKey(action, name string) string { return "annotation:" + action + ":" + name }

// Openings lists the start of what was said in a session's first few memories,
// exchanges first, and of its first plan.
func (v View) Openings(session int64) ([]Entry, error) {
	const standing = "SELECT num, time FROM memories m WHERE session = ?1 AND NOT EXISTS (SELECT 1 FROM undone u WHERE u.id = m.id) AND kind = "
	// Exchanges are stored nearly in order of time, so a long session need not be sorted.
	const earliest = "SELECT num, time FROM (" + standing + "'exchange' ORDER BY num LIMIT 100) ORDER BY time, num"
	return list(v.conn, func(e *Entry) []any { return []any{&e.Role, &e.Action, &e.Text} },
		`SELECT * FROM (SELECT role, action, substr(text, 1, 1500) FROM (`+earliest+` LIMIT 8) m CROSS JOIN entries e ON e.memory = m.num
			WHERE role = 'prompt' AND e.num <= coalesce((SELECT last_entry FROM chunks WHERE memory = m.num AND place = 1), 1 << 62) ORDER BY m.time, m.num, e.num)
		UNION ALL SELECT * FROM (SELECT role, action, substr(text, 1, 600) FROM entries WHERE session = ?1 AND key GLOB 'plan:*' ORDER BY num LIMIT 1)
		UNION ALL SELECT * FROM (SELECT role, action, substr(text, 1, 600) FROM entries WHERE num IN (
			SELECT (SELECT num FROM entries WHERE memory = m.num AND role = 'reply' ORDER BY num DESC LIMIT 1)
			FROM (SELECT num FROM (`+earliest+` LIMIT 1) UNION ALL SELECT num FROM (`+standing+`'observation' LIMIT 1)) m)
			ORDER BY memory LIMIT 1)`, session)
}
