package store

import (
	"cmp"
	"slices"
	"time"
)

// SummaryNoteID names the note that an exchange's summaries become. Forks share it.
func SummaryNoteID(exchange Memory) string {
	return ID("summary", cmp.Or(exchange.Origin, exchange.ID))
}

// ExchangesToFile lists some exchanges with a summary that is not in a note yet.
func (v View) ExchangesToFile(limit int) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT DISTINCT exchange FROM summaries INDEXED BY summaries_to_file WHERE NOT filed LIMIT ?", limit)
}

// Reply is one answer to a save request.
type Reply struct {
	Key, Text string
	Time      time.Time
	Filed     bool
}

// RepliesAt lists the answers to the request made at an exchange, in order.
func (v View) RepliesAt(exchange int64) ([]Reply, error) {
	replies, err := v.AllReplies(exchange)
	return slices.DeleteFunc(replies, func(r Reply) bool { return r.Text == "" }), err
}

// Filing is the note that an exchange's summaries became, as it was written.
type Filing struct {
	Note               string
	Exchange           int64
	TextHash, FileHash string
}

// Filing returns the filing of a note, or the zero Filing.
func (v View) Filing(note string) (Filing, error) {
	return first(v.conn, func(f *Filing) []any { return []any{&f.Note, &f.Exchange, &f.TextHash, &f.FileHash} },
		"SELECT note, exchange, text_hash, file_hash FROM filings WHERE note = ?", note)
}

// FiledForAnother reports whether the text has been filed under an exchange
// that this one copies, is copied by, or has replaced.
func (v View) FiledForAnother(exchange Memory, textHash string) (bool, error) {
	return first(v.conn, column[bool], `SELECT 1 FROM filings f LEFT JOIN memories m ON m.num = f.exchange
		WHERE f.text_hash = ? AND (? OR m.num IS NULL OR m.marked_copy) LIMIT 1`, textHash, exchange.MarkedCopy)
}

// PutFiling records f.
func (tx *Tx) PutFiling(f Filing) error {
	return tx.run("INSERT OR REPLACE INTO filings VALUES (?, ?, ?, ?)", f.Note, f.Exchange, f.TextHash, f.FileHash)
}

// RestoreFiling ties an exchange's summaries to a note that was filed elsewhere.
func (tx *Tx) RestoreFiling(exchange int64) error {
	note, err := tx.summaryNote(exchange)
	return cmp.Or(err, tx.run("INSERT OR IGNORE INTO filings VALUES (?, ?, '', '')", note, exchange))
}

// MarkFiled settles an exchange's summaries. Without keep their text goes, since no note stands for it.
func (tx *Tx) MarkFiled(exchange int64, keep bool) error {
	return tx.run("UPDATE summaries SET filed = 1, text = iif(?, text, '') WHERE exchange = ?", keep, exchange)
}

// SummariesAfter lists the notes of a memory's session that were written late enough to tell of it.
func (v View) SummariesAfter(m Memory) ([]int64, error) {
	return list(v.conn, column[int64], "SELECT num FROM memories WHERE session = ? AND kind = 'note' AND time >= ?", m.Session, m.Time.UnixMilli())
}

// LastNote returns a session's latest current note, or the zero Memory.
func (v View) LastNote(session int64) (Memory, error) {
	return v.firstMemory(Whole, `SELECT num FROM memories m WHERE session = ?1 AND ?1 <> 0 AND kind = 'note'
		AND NOT EXISTS (SELECT 1 FROM retirements WHERE old = m.num) ORDER BY time DESC, num DESC LIMIT 1`, session)
}

// summaryForgotten reports whether the note of an exchange's summaries has been forgotten.
func (v View) summaryForgotten(exchange int64) (bool, error) {
	note, err := v.summaryNote(exchange)
	if err != nil {
		return false, err
	}
	return v.HasTombstone(note)
}

func (v View) summaryNote(exchange int64) (string, error) {
	m, err := first(v.conn, func(m *Memory) []any { return []any{&m.ID, &m.Origin} }, "SELECT id, origin FROM memories WHERE num = ?", exchange)
	return SummaryNoteID(m), err
}
