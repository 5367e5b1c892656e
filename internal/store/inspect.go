package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"aforesaid/internal/base/disk"
)

const (
	magic      = "SQLite format 3\x00"
	headerSize = 100
	// formatOffset is where the first page of a database has its user_version.
	formatOffset = 60
)

// Inspect finds the damage that SQLite would paper over, by making a new
// database or dropping part of its log. It writes nothing, and must come before
// Open. existed says that something else shows that there was a database.
func Inspect(path string, existed bool) error {
	name := filepath.Base(path)
	logged, err := readLog(path + "-wal")
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if log, logErr := os.Stat(path + "-wal"); logErr == nil && log.Size() > 0 && (err != nil || info.Size() == 0) {
		existed = true
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && existed:
		return damaged("%s is missing, though this home has had one", name)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return damaged("%s is not a file", name)
	case info.Size() == 0 && existed:
		return damaged("%s is empty, though this home has had a database", name)
	case info.Size() == 0:
		return nil
	}
	stored, err := readFormat(path)
	if err == nil && existed && stored == 0 && logged == 0 {
		return damaged("%s has no tables, though this home has had a database; its log, %s-wal, may have been lost", name, name)
	}
	return err
}

// refuseNewer reads the format without SQLite, which even for a reader makes
// files beside the database, and on closing folds the log into it.
func refuseNewer(path string) error {
	stored, err := readFormat(path)
	if err != nil {
		return nil //nolint:nilerr // SQLite explains it
	}
	logged, _ := readLog(path + "-wal") // Inspect reports its damage
	if err := checkFormat(max(stored, logged)); err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	return nil
}

// readFormat returns the format in a database's header.
func readFormat(path string) (int, error) {
	header, err := disk.ReadStart(path, headerSize)
	if err != nil {
		return 0, err
	}
	if len(header) < headerSize || !bytes.HasPrefix(header, []byte(magic)) {
		return 0, damaged("%s does not start like a database", filepath.Base(path))
	}
	return formatIn(header), nil
}

func formatIn(firstPage []byte) int {
	return int(binary.BigEndian.Uint32(firstPage[formatOffset:]) & 0x7fffffff)
}

// readLog returns the format last committed to a write-ahead log, or zero. It fails
// if SQLite would drop commits, since it stops reading at the first bad checksum.
// A power cut can tear only the last commit. See https://sqlite.org/fileformat2.html#walformat.
func readLog(path string) (format int, err error) {
	const headerSize, frameHeaderSize, littleEndianMagic = 32, 24, 0x377f0682
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return 0, nil //nolint:nilerr // there is none
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	header := make([]byte, headerSize+frameHeaderSize)
	if _, err := file.ReadAt(header, 0); err != nil || len(bytes.Trim(header, "\x00")) == 0 {
		return 0, nil //nolint:nilerr // it holds no commit
	}
	var order binary.ByteOrder = binary.BigEndian
	if binary.BigEndian.Uint32(header) == littleEndianMagic {
		order = binary.LittleEndian
	}
	sum := logSum{}.add(order, header[:24])
	pageSize := binary.BigEndian.Uint32(header[8:])
	if binary.BigEndian.Uint32(header)&^1 != littleEndianMagic || sum != storedSum(header[24:]) || pageSize < 512 || pageSize > 65536 || pageSize%8 != 0 {
		return 0, damaged("its log, %s, has a bad header", filepath.Base(path))
	}
	frame, salt := make([]byte, frameHeaderSize+pageSize), header[16:24]
	pending := 0
	for at, sound, dropped := int64(headerSize), true, 0; dropped < 2; at += int64(len(frame)) {
		if _, err := file.ReadAt(frame, at); err != nil {
			return format, nil //nolint:nilerr // its end
		}
		ours := bytes.Equal(frame[8:16], salt) // others are left from before a checkpoint
		if sound {
			sum = sum.add(order, frame[:8]).add(order, frame[frameHeaderSize:])
			sound = ours && sum == storedSum(frame[16:])
		}
		if page := binary.BigEndian.Uint32(frame); page == 1 {
			pending = formatIn(frame[frameHeaderSize:])
		}
		if commits := binary.BigEndian.Uint32(frame[4:]) != 0; commits && sound {
			format = pending
		} else if commits && ours {
			dropped++
		}
	}
	return format, damaged("its log, %s, is unreadable before its last commits", filepath.Base(path))
}

type logSum [2]uint32

func storedSum(at []byte) logSum {
	return logSum{binary.BigEndian.Uint32(at), binary.BigEndian.Uint32(at[4:])}
}

func (s logSum) add(order binary.ByteOrder, data []byte) logSum {
	for ; len(data) > 0; data = data[8:] {
		s[0] += order.Uint32(data) + s[1]
		s[1] += order.Uint32(data[4:]) + s[0]
	}
	return s
}
