package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	bluge "github.com/blugelabs/bluge/index"
)

// removeLeftovers leaves only the newest intact snapshot and its segments. Bluge checks
// no segment's checksum, crashes on a bad snapshot's, and leaks files.
func removeLeftovers(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	var snapshot string
	var segments []string
	for _, entry := range slices.Backward(entries) { // names sort by age
		name := entry.Name()
		switch kind := filepath.Ext(name); {
		case kind == bluge.ItemKindSnapshot && snapshot == "" && intact(filepath.Join(path, name)):
			snapshot = name
		case kind == bluge.ItemKindSegment && intact(filepath.Join(path, name)):
			segments = append(segments, name)
		case kind == bluge.ItemKindSnapshot || kind == bluge.ItemKindSegment:
			if err := os.RemoveAll(filepath.Join(path, name)); err != nil {
				return err
			}
		}
	}
	if snapshot == "" {
		return errors.New("it has no intact snapshot")
	}
	reader, err := bluge.OpenReader(blugeConfig(path))
	if err != nil {
		return fmt.Errorf("a segment is missing or fails its checksum: %w", err)
	}
	for _, live := range reader.Segments() {
		name := fileName(bluge.ItemKindSegment, live.ID())
		segments = slices.DeleteFunc(segments, func(s string) bool { return s == name })
	}
	err = reader.Close()
	for _, leaked := range segments {
		err = errors.Join(err, os.Remove(filepath.Join(path, leaked)))
	}
	return err
}

// intact reports whether the file ends in the CRC-32 of the rest.
func intact(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() <= crc32.Size {
		return false
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, file, info.Size()-crc32.Size); err != nil {
		return false
	}
	var want uint32
	return binary.Read(file, binary.BigEndian, &want) == nil && want == sum.Sum32()
}
