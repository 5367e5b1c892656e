package store

import (
	"cmp"
	"time"
)

// Remote is a storage that this home syncs with.
type Remote struct {
	Num       int64
	Name, URL string
	Key       string
	// Variables are NAME=VALUE lines of the environment in which it was added.
	Variables string
	// MachineName and Person are what others see.
	MachineName, Person string
	// Project is zero unless it is a team's. It stays after a purge, and then leads nowhere.
	Project       int64
	Conversations bool
	// Sent is the last change that has been dealt with, and Forgettings the last such count.
	Sent, Forgettings int64
	// Succeeded is in Unix milliseconds.
	Succeeded int64
}

// IsTeam reports whether other people hold the remote's key.
func (r Remote) IsTeam() bool { return r.Project != 0 }

const remoteColumns = "name, url, key, variables, machine_name, person, project, conversations"

func (r *Remote) fields() []any {
	return []any{&r.Num, &r.Name, &r.URL, &r.Key, &r.Variables, &r.MachineName, &r.Person, &r.Project, &r.Conversations, &r.Sent, &r.Forgettings, &r.Succeeded}
}

// Remotes lists the person's own remotes, and then the teams'.
func (v View) Remotes() ([]Remote, error) {
	return list(v.conn, (*Remote).fields, "SELECT num, "+remoteColumns+", sent, forgettings, succeeded FROM remotes ORDER BY project <> 0, name")
}

// Remote returns the remote with that number, or the zero Remote.
func (v View) Remote(num int64) (Remote, error) {
	return first(v.conn, (*Remote).fields, "SELECT num, "+remoteColumns+", sent, forgettings, succeeded FROM remotes WHERE num = ?", num)
}

// AddRemote creates r and returns its number.
func (tx *Tx) AddRemote(r Remote) (int64, error) {
	return tx.insert("INSERT INTO remotes ("+remoteColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		r.Name, r.URL, r.Key, r.Variables, r.MachineName, r.Person, r.Project, r.Conversations)
}

// DeleteRemote deletes a remote and what is known of its segments. Memories stay.
func (tx *Tx) DeleteRemote(num int64) error {
	return tx.script(`DELETE FROM holdings WHERE segment IN (SELECT num FROM segments WHERE remote = ?1);
		DELETE FROM segments WHERE remote = ?1; DELETE FROM remotes WHERE num = ?1`, num)
}

// MarkSent records that the changes up to seq need no more sending.
func (tx *Tx) MarkSent(remote, seq int64) error {
	return tx.run("UPDATE remotes SET sent = max(sent, ?) WHERE num = ?", seq, remote)
}

// MarkForgettings records the count of Forgettings that a remote has been brought up to.
func (tx *Tx) MarkForgettings(remote, count int64) error {
	return tx.run("UPDATE remotes SET forgettings = ? WHERE num = ?", count, remote)
}

// MarkSynced records a sync that met no trouble.
func (tx *Tx) MarkSynced(remote int64, at time.Time) error {
	return tx.run("UPDATE remotes SET succeeded = ? WHERE num = ?", at.UnixMilli(), remote)
}

// Machine returns the id under which this home writes.
func (v View) Machine() (string, error) {
	return first(v.conn, column[string], "SELECT value FROM meta WHERE key = 'machine'")
}

// RenewMachine gives this home a new id.
func (tx *Tx) RenewMachine() error {
	return tx.script(`UPDATE meta SET value = lower(hex(randomblob(8))) WHERE key = 'machine';
		INSERT INTO machines SELECT value FROM meta WHERE key = 'machine'`)
}

// OwnMachines lists the ids that are known to be the person's, this home's among them.
func (v View) OwnMachines() ([]string, error) {
	return list(v.conn, column[string], "SELECT id FROM machines ORDER BY id")
}

// AddOwnMachines records more of them.
func (tx *Tx) AddOwnMachines(ids ...string) (err error) {
	for _, id := range ids {
		err = cmp.Or(err, tx.run("INSERT OR IGNORE INTO machines VALUES (?)", id))
	}
	return err
}

// NoteWriting comes before a segment is written, since a write that seems to fail may still arrive.
func (tx *Tx) NoteWriting(name string) error {
	const kept = 1000
	num, err := tx.insert("INSERT INTO written (name) VALUES (?)", name)
	return cmp.Or(err, tx.run("DELETE FROM written WHERE num < ?", num-kept))
}

// HasWritten reports whether this home has lately set out to write that segment.
func (v View) HasWritten(name string) (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM written WHERE name = ?", name)
}

// Forgettings changes whenever more has been forgotten, purged or redacted.
func (v View) Forgettings() (int64, error) {
	return first(v.conn, column[int64], "SELECT sum(value) FROM meta WHERE key IN ('forgettings', 'erasures')")
}
