package store

import (
	"errors"
	"fmt"
	"os"
)

// backUp copies the database to memory.db.format-N.bak, which Scrub deletes.
func backUp(c *conn, format int) error {
	path, err := first(c, column[string], "SELECT file FROM pragma_database_list WHERE name = 'main'")
	if err != nil {
		return err
	}
	backup := fmt.Sprintf("%s.format-%d.bak", path, format)
	partial := backup + ".tmp"
	_ = os.Remove(partial + "-journal") // a crash may have left one
	// SQLite fills an empty file, but would create it 0644.
	file, err := os.OpenFile(partial, os.O_CREATE|os.O_TRUNC|os.O_RDWR, 0o600)
	if err == nil {
		err = errors.Join(c.script("VACUUM INTO ?", partial), file.Sync(), file.Close())
	}
	if err == nil {
		err = os.Rename(partial, backup)
	}
	if err != nil {
		_ = os.Remove(partial)
		return fmt.Errorf("it needs a backup before its format changes, and is as it was; make room for %s: %w", backup, err)
	}
	return nil
}
