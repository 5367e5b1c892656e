package store

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

//go:embed migrations
var embedded embed.FS

// The scripts in folder N, in order of name, take format N-1 to N. A released
// folder never changes.
var migrations fs.FS = embedded

func migrationNames() []string {
	names, _ := fs.Glob(migrations, "migrations/*") // only a bad pattern fails
	return names
}

// Format is the format of the databases that this version writes.
func Format() int { return len(migrationNames()) }

// migrate brings the database to the newest format in one commit, after a backup.
func migrate(c *conn) error {
	names := migrationNames()
	format, err := first(c, column[int], "PRAGMA user_version")
	if err == nil {
		err = checkFormat(format)
	}
	if err == nil && format > 0 && format < len(names) {
		err = backUp(c, format)
	}
	if err == nil {
		err = c.script("PRAGMA journal_mode = WAL")
	}
	if format == len(names) || err != nil {
		return err
	}
	err = runScripts(c, names[format:])
	if err != nil {
		_ = c.script("ROLLBACK") // SQLite may have rolled back already
		return fmt.Errorf("it could not be taken from format %d to %d, and is as it was: %w", format, len(names), err)
	}
	return nil
}

// runScripts leaves its transaction open if it fails.
func runScripts(c *conn, folders []string) error {
	if err := c.script("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	for _, folder := range folders {
		scripts, _ := fs.Glob(migrations, folder+"/*.sql") // only a bad pattern fails
		for _, script := range scripts {
			statements, err := fs.ReadFile(migrations, script)
			if err := cmp.Or(err, c.script(string(statements))); err != nil {
				return err
			}
		}
	}
	return c.script(fmt.Sprintf("PRAGMA user_version = %d; COMMIT", Format()))
}

func checkFormat(format int) error {
	switch {
	case format > Format():
		return fmt.Errorf("it has format %d, from a newer aforesaid than this one (format %d), and was left untouched: upgrade aforesaid",
			format, Format())
	case format < 0:
		return errors.New("it is not aforesaid's database: move it away, or choose another home")
	}
	return nil
}
