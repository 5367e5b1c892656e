package archive

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/version"
)

// Source gives each record of an archive to put, in order.
type Source func(put func(Record) error) error

// Write writes a whole archive of the database with the id home.
func Write(to io.Writer, home string, records Source) (Counts, error) {
	out, sum, counts := bufio.NewWriterSize(to, 64<<10), sha256.New(), Counts{}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	line := func(kind string, value any) error {
		body.Reset()
		if err := encoder.Encode(value); err != nil {
			return err
		}
		if body.Len() > maxLine-len(kind)-16 {
			return fmt.Errorf("a %s is over %d MB, and could not be read back", kind, maxLine>>20)
		}
		_, err := fmt.Fprintf(io.MultiWriter(out, sum), `{"type":%q,%s`, kind, body.Bytes()[1:])
		return err
	}
	if err := line("header", header{formatName, Version, time.Now().UnixMilli(), version.String(), home}); err != nil {
		return nil, err
	}
	err := records(func(r Record) error {
		if err := r.check(); err != nil { // better known now than when the backup is needed
			return fmt.Errorf("a %s could not be read back: %w", r.facts().kind, err)
		}
		counts[r.facts().kind]++
		respellPaths(r, escapeStray)
		return line(r.facts().kind, r)
	})
	if err == nil {
		err = line("trailer", trailer{counts, hex.EncodeToString(sum.Sum(nil))})
	}
	if err != nil {
		return nil, err
	}
	return counts, out.Flush()
}

// WriteFile writes an archive that only its owner can read, and that appears whole
// or not at all. It replaces nothing but an archive or an empty file.
func WriteFile(path, home string, records Source) (counts Counts, size int64, err error) {
	if err := replaceable(path); err != nil {
		return nil, 0, err
	}
	err = disk.Replace(path, disk.ReplaceOptions{}, func(temp *os.File) (err error) {
		if counts, err = Write(temp, home, records); err == nil {
			size, err = temp.Seek(0, io.SeekCurrent)
		}
		return err
	})
	return counts, size, err
}

func replaceable(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file; name a file, such as backup.jsonl")
	case info.Size() == 0:
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !startsLikeArchive(decode(file)) {
		return errors.New("it exists and is not an archive, so it was left alone; choose another name")
	}
	return nil
}
