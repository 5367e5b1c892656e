package transcript

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"aforesaid/internal/base/disk"
)

// maxWhole bounds a text that has to be in memory at once: a file that is rewritten
// whole, or one conversation of an export.
const maxWhole = 256 << 20

var errHalfWritten = errors.New("it is half-written or damaged; what was read before is kept, and it is read again when it changes")

// readWhole returns the text of a file that is rewritten whole. A writer empties it
// first, so "" says nothing about its content.
func readWhole(file string) (string, error) {
	raw, _, err := disk.ReadSmall(file, maxWhole)
	if errors.Is(err, disk.ErrTooLarge) {
		return "", fmt.Errorf("it is over the %d MB limit for a file that is rewritten whole; go on in a new session", maxWhole>>20)
	}
	if err != nil || len(raw) < signatureLen {
		return "", err
	}
	return encodingOf(raw).text(raw), nil
}

// readBeside returns the object in a file that describes a session, or nil if there is no
// such file. One that cannot be read is an error, since the session's folder may be excluded.
func readBeside(file string) (object, error) {
	awaitCopy(file)
	text, err := readWhole(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	described, whole := parseObject(text)
	if err == nil && !whole {
		err = errors.New("it is half-written or damaged; mend it, or delete it to have the session read without a project")
	}
	if err != nil {
		return nil, fmt.Errorf("its folder is named in %s, but %w", file, err)
	}
	return described, nil
}

// awaitCopy waits a moment for a file that is missing from a folder which has just changed.
// A copy or a restore brings files in any order, and a session's project is settled when it is first read.
func awaitCopy(file string) {
	const longestWait, pause = 500 * time.Millisecond, 20 * time.Millisecond
	folder, err := os.Stat(filepath.Dir(file))
	for err == nil && time.Since(folder.ModTime()).Abs() < longestWait && !disk.Exists(file) {
		time.Sleep(pause)
	}
}
