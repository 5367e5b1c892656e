package store

import (
	"cmp"
	"fmt"

	"aforesaid/internal/text/redact"
)

// textColumns are all that hold redacted text. touched is made from entries.files.
var textColumns = []struct{ table, key, memory, obeysPrivate, column string }{
	{"entries", "num", "memory", "role IN ('tool', 'text')", "text"},
	{"entries", "num", "memory", "role IN ('tool', 'text')", "input"},
	{"entries", "num", "memory", "role IN ('tool', 'text')", "files"},
	{"summaries", "num", "exchange", "0", "text"},
	{"notes", "memory", "memory", "0", "labels"},
	{"notes", "memory", "memory", "0", "subject"},
	{"notes", "memory", "memory", "0", "relation"},
	{"notes", "memory", "memory", "0", "object"},
}

// StoredText is one text of one row. It is also a position among all of them,
// and the zero value comes before the first.
type StoredText struct {
	Text string
	// ObeysPrivate is set where earlier rules may have kept a <private> span.
	ObeysPrivate bool

	// Memory is the one that it belongs to.
	Memory int64

	column int
	row    int64
}

// TextsAfter lists some of the texts that follow one, or none after the last.
func (v View) TextsAfter(last StoredText, limit int) ([]StoredText, error) {
	for column, row := last.column, last.row; column < len(textColumns); column, row = column+1, 0 {
		c := textColumns[column]
		texts, err := list(v.conn, func(t *StoredText) []any { return []any{&t.column, &t.row, &t.Memory, &t.ObeysPrivate, &t.Text} },
			fmt.Sprintf("SELECT ?, %[1]s, %[2]s, %[3]s, %[4]s FROM %[5]s WHERE %[1]s > ? AND %[4]s <> '' ORDER BY %[1]s LIMIT ?", c.key, c.memory, c.obeysPrivate, c.column, c.table),
			column, row, limit)
		if len(texts) > 0 || err != nil {
			return texts, err
		}
	}
	return nil, nil
}

// ReplaceText replaces a text that held a secret, unless it has changed since it was read.
func (tx *Tx) ReplaceText(old StoredText, text redact.Text) error {
	c := textColumns[old.column]
	changed, err := tx.changeMemory(old.Memory, fmt.Sprintf("UPDATE %[1]s SET %[2]s = ? WHERE %[3]s = ? AND %[2]s = ?", c.table, c.column, c.key), text.String(), old.row, old.Text)
	if !changed || err != nil {
		return err
	}
	if c.column == "files" {
		err = tx.run("DELETE FROM touched WHERE memory = ?", old.Memory)
		entries, readErr := tx.entries(old.Memory, WithoutOutput)
		for _, entry := range entries {
			err = cmp.Or(err, tx.addTouches(old.Memory, entry))
		}
		err = cmp.Or(err, readErr)
	}
	return cmp.Or(err, tx.run("DELETE FROM vectors WHERE memory = ?", old.Memory), tx.run("INSERT OR IGNORE INTO meta VALUES ('redaction_replaced', 1)"))
}

// RedactedBy returns the version of the rules that all stored text has passed.
func (v View) RedactedBy() (int, error) {
	return first(v.conn, column[int], "SELECT value FROM meta WHERE key = 'redaction'")
}

// FinishRedaction records that version. If any text was replaced on the way, in
// this run or an interrupted one, that counts as an erasure.
func (tx *Tx) FinishRedaction(version int) error {
	replaced, err := tx.change("DELETE FROM meta WHERE key = 'redaction_replaced'")
	if replaced && err == nil {
		err = tx.FinishErasure()
	}
	return cmp.Or(err, tx.run("INSERT OR REPLACE INTO meta VALUES ('redaction', ?)", version))
}
