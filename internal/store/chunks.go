package store

import (
	"cmp"
	"errors"
	"math"
)

const (
	// A memory with more than shortEntries is cut into chunks, and stays so.
	shortEntries = 300
	chunkEntries = 32
)

type chunk struct{ place, first, last int64 }

func (c *chunk) fields() []any { return []any{&c.place, &c.first, &c.last} }

func (v View) isLong(memory int64) (bool, error) {
	return first(v.conn, column[bool], `SELECT EXISTS (SELECT 1 FROM chunks WHERE memory = ?1)
		OR EXISTS (SELECT 1 FROM entries WHERE memory = ?1 LIMIT 1 OFFSET ?2)`, memory, shortEntries)
}

// logChunks gives each changed chunk of a long memory a change of its own.
func (tx *Tx) logChunks(c changed) error {
	cutFrom, err := tx.cutChunks(c.memory)
	if err != nil {
		return err
	}
	chunks, err := list(tx.conn, (*chunk).fields, `SELECT place, first_entry, last_entry FROM chunks
		WHERE memory = ? AND (last_entry >= ? AND first_entry <= ? OR place >= ?) ORDER BY place`, c.memory, c.from, c.to, cutFrom)
	for _, ch := range chunks {
		seq, logErr := tx.logChange(c.memory)
		err = cmp.Or(err, logErr, tx.run(`UPDATE chunks SET seq = ?3, bytes = (SELECT coalesce(sum(octet_length(input) + octet_length(text)), 0)
			FROM entries WHERE memory = ?1 AND num BETWEEN ?4 AND ?5) WHERE memory = ?1 AND place = ?2`, c.memory, ch.place, seq, ch.first, ch.last))
	}
	return err
}

// cutChunks cuts the last chunk until it is small enough, and returns the place from which that changed any.
func (tx *Tx) cutChunks(memory int64) (from int64, err error) {
	from = math.MaxInt64
	last, err := first(tx.conn, (*chunk).fields, "SELECT place, first_entry, last_entry FROM chunks WHERE memory = ? ORDER BY place DESC LIMIT 1", memory)
	last.place = max(last.place, 1)
	for err == nil {
		var next int64
		next, err = first(tx.conn, column[int64], "SELECT num FROM entries WHERE memory = ? AND num >= ? ORDER BY num LIMIT 1 OFFSET ?", memory, last.first, chunkEntries)
		if next == 0 {
			break
		}
		from = min(from, last.place)
		err = tx.run("INSERT OR REPLACE INTO chunks (memory, place, first_entry, last_entry) VALUES (?1, ?2, ?3, ?4 - 1), (?1, ?2 + 1, ?4, ?5)",
			memory, last.place, last.first, next, int64(math.MaxInt64))
		last = chunk{place: last.place + 1, first: next}
	}
	return from, err
}

// EachChunkChange gives visit the changes after a seq, oldest first, until it returns false. A long memory
// comes once for each of its chunks that changed, with that chunk's entries. A deleted one has Num zero.
// To be quick, it loads only what the index needs of a heading.
func (v View) EachChunkChange(after int64, visit func(Change, Memory) (more bool)) error {
	const heading = `, coalesce(m.num, 0), coalesce(m.kind, ''), coalesce(m.session, 0), coalesce(m.project, 0), coalesce(m.previous, 0),
		coalesce(m.time, 0), coalesce((SELECT agent FROM sessions WHERE num = m.session), '')`
	type row struct {
		change Change
		memory Memory
	}
	fields := func(r *row) []any {
		c, m := &r.change, &r.memory
		return []any{&c.Seq, &c.Memory, &c.Chunk, &m.Num, &m.Kind, &m.Session, &m.Project, &m.Previous, millis{&m.Time}, &m.Agent}
	}
	enough := errors.New("no more is wanted")
	err := each(v.conn, fields, func(r row) error {
		r.memory.Partial = r.change.Chunk > 0
		err := cmp.Or(v.loadNote(&r.memory), v.loadEntries(&r.memory, Whole, Extract{}.With(r.change.Chunk)))
		if err == nil && !visit(r.change, r.memory) {
			return enough
		}
		return err
	}, `SELECT c.seq, c.memory, 0`+heading+` FROM changes c LEFT JOIN memories m ON m.num = c.memory
			WHERE c.seq > ?1 AND NOT EXISTS (SELECT 1 FROM chunks WHERE memory = c.memory)
		UNION ALL SELECT c.seq, c.memory, c.place`+heading+` FROM chunks c LEFT JOIN memories m ON m.num = c.memory WHERE c.seq > ?1 ORDER BY 1`, after)
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

// ChunkSeqs lists the latest change to each of a memory's chunks, in order.
func (v View) ChunkSeqs(memory int64) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT seq FROM chunks WHERE memory = ? ORDER BY place", memory)
}

// An Extract names what to load of a long memory.
type Extract struct {
	// All leaves nothing out.
	All bool
	// FirstChunk and LastChunk are places. Both are zero for no chunk.
	FirstChunk, LastChunk int
	// Outline asks for the opening entry, and for all plans, remarks and annotations.
	Outline bool
	// Latest and LatestEdits count entries from the end.
	Latest, LatestEdits int
}

// Outline is enough of a long memory to tell what was asked and how it ended.
var Outline = Extract{Outline: true, Latest: 8}

// With adds a chunk to e.
func (e Extract) With(chunk int) Extract {
	e.FirstChunk, e.LastChunk = chunk, chunk
	return e
}

func (v View) someEntries(num int64, detail Detail, e Extract) ([]Entry, error) {
	return list(v.conn, (*Entry).fields, entryColumns+`WHERE num IN (
		SELECT e.num FROM chunks c CROSS JOIN entries e ON e.memory = ?1 AND e.num BETWEEN c.first_entry AND c.last_entry WHERE c.memory = ?1 AND c.place BETWEEN ?3 AND ?4
		UNION ALL SELECT min(num) FROM entries WHERE memory = ?1 AND ?5
		UNION ALL SELECT num FROM entries INDEXED BY entries_notable WHERE memory = ?1 AND role <> 'tool' AND action <> '' AND ?5
		UNION ALL SELECT * FROM (SELECT num FROM entries WHERE memory = ?1 AND follows = 0 ORDER BY num DESC LIMIT ?6)
		UNION ALL SELECT * FROM (SELECT num FROM entries WHERE memory = ?1 AND action = 'edit' ORDER BY num DESC LIMIT ?7))`+inOrder,
		num, bool(detail), e.FirstChunk, e.LastChunk, e.Outline, e.Latest, e.LatestEdits)
}
