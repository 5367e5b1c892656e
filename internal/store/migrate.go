package store

import (
	"embed"
	"fmt"
	"io/fs"
)

// Migration N takes format N-1 to N. A released one never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

func migrate(c *conn) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	format, err := first(c, column[int], "PRAGMA user_version")
	if err != nil {
		return err
	}
	if format > len(names) {
		return fmt.Errorf("it has format %d, from a newer aforesaid than this one (format %d), and was left untouched: upgrade aforesaid",
			format, len(names))
	}
	if err := c.script("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	for ; format < len(names); format++ {
		statements, err := migrations.ReadFile(names[format])
		if err != nil {
			return err
		}
		if err := c.script(fmt.Sprintf("BEGIN IMMEDIATE; %s; PRAGMA user_version = %d; COMMIT", statements, format+1)); err != nil {
			return fmt.Errorf("migrate to format %d: %w", format+1, err)
		}
	}
	return nil
}
