package store

import "cmp"

// A Purge is the cut-off, in Unix milliseconds, of whatever has that hash.
type Purge struct {
	Hash string
	Time int64
}

// AnyPurges is false until a project has been purged.
func (v View) AnyPurges() (bool, error) {
	return first(v.conn, column[bool], "SELECT 1 FROM purges LIMIT 1")
}

// Purges lists them all.
func (v View) Purges() ([]Purge, error) { return v.purgesIn("purges") }

// TravellingPurges lists the purges that other machines must hear of.
func (v View) TravellingPurges() ([]Purge, error) { return v.purgesIn("travelling_purges") }

func (v View) purgesIn(table string) ([]Purge, error) {
	return list(v.conn, func(p *Purge) []any { return []any{&p.Hash, &p.Time} }, "SELECT hash, time FROM "+table+" ORDER BY hash")
}

// PurgedAt returns the latest cut-off of any of the hashes, or zero.
func (v View) PurgedAt(hashes ...string) (latest int64, err error) {
	for _, hash := range hashes {
		time, readErr := first(v.conn, column[int64], "SELECT time FROM purges WHERE hash = ?", hash)
		latest, err = max(latest, time), cmp.Or(err, readErr)
	}
	return latest, err
}

// AddPurges never moves a cut-off back.
func (tx *Tx) AddPurges(time int64, hashes ...string) error {
	return tx.addPurgesTo("purges", time, hashes)
}

// AddTravellingPurges is AddPurges for those that other machines must hear of.
func (tx *Tx) AddTravellingPurges(time int64, hashes ...string) error {
	return cmp.Or(tx.addPurgesTo("travelling_purges", time, hashes), tx.run("UPDATE meta SET value = value + 1 WHERE key = 'forgettings'"))
}

func (tx *Tx) addPurgesTo(table string, time int64, hashes []string) (err error) {
	for _, hash := range hashes {
		err = cmp.Or(err, tx.run("INSERT INTO "+table+" VALUES (?, ?) ON CONFLICT DO UPDATE SET time = max(time, excluded.time)", hash, time))
	}
	return err
}

// IsInUse reports whether a project has a memory, or a pause in force.
func (v View) IsInUse(project int64) (bool, error) {
	return first(v.conn, column[bool], `SELECT EXISTS (SELECT 1 FROM memories WHERE project = ?1)
		OR EXISTS (SELECT 1 FROM pauses WHERE project = ?1 AND until = 0)`, project)
}

// DeleteProject deletes a project that is not in use, and what is remembered of its directories.
func (tx *Tx) DeleteProject(num int64, dirs []string) (err error) {
	for _, dir := range dirs {
		err = cmp.Or(err, tx.run("DELETE FROM places WHERE dir = ?", dir))
	}
	return cmp.Or(err, tx.script(`DELETE FROM project_keys WHERE project = ?1; DELETE FROM pauses WHERE project = ?1;
		DELETE FROM projects WHERE num = ?1`, num))
}
