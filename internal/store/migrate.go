package store

import (
	"bufio"
	"bytes"
	"cmp"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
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

// formatOffset is where the first page of a database has its user_version.
const formatOffset = 60

// refuseNewer reads the format without SQLite, which even for a reader makes
// files beside the database, and on closing folds the log into it. What cannot
// be read here is left for SQLite to explain.
func refuseNewer(path string) error {
	start, _ := readStart(path, headerSize)
	if len(start) < headerSize || !bytes.HasPrefix(start, []byte(magic)) {
		return nil
	}
	if err := checkFormat(max(formatIn(start), loggedFormat(path+"-wal"))); err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	return nil
}

func formatIn(firstPage []byte) int {
	return int(binary.BigEndian.Uint32(firstPage[formatOffset:]) & 0x7fffffff)
}

// loggedFormat returns the format last committed to a write-ahead log, or zero.
// See https://sqlite.org/fileformat2.html#walformat.
func loggedFormat(path string) (format int) {
	const headerSize, frameHeaderSize = 32, 24
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	log, header := bufio.NewReaderSize(file, 64<<10), make([]byte, headerSize)
	if _, err := io.ReadFull(log, header); err != nil {
		return 0
	}
	pageSize, salt := binary.BigEndian.Uint32(header[8:]), header[16:24]
	if pageSize < 512 || pageSize > 65536 {
		return 0
	}
	for frame, pending := make([]byte, frameHeaderSize+pageSize), 0; ; {
		if _, err := io.ReadFull(log, frame); err != nil || !bytes.Equal(frame[8:16], salt) {
			return format
		}
		if binary.BigEndian.Uint32(frame) == 1 {
			pending = formatIn(frame[frameHeaderSize:])
		}
		if commits := binary.BigEndian.Uint32(frame[4:]) != 0; commits {
			format = pending
		}
	}
}
