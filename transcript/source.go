package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
)

const chunkSize = 1 << 20

// An encoding is that of a transcript. Cursors store these numbers.
type encoding int

const (
	utf8Text encoding = iota
	utf16LE
	utf16BE
)

// signatureLen is how many of a file's first bytes tell its compression and encoding.
const signatureLen = 4

// encodingOf goes by the byte order mark.
func encodingOf(head []byte) encoding {
	switch string(head[:2]) {
	case "\xff\xfe":
		return utf16LE
	case "\xfe\xff":
		return utf16BE
	}
	return utf8Text
}

func (e encoding) newline() []byte {
	switch e {
	case utf16LE:
		return []byte{'\n', 0}
	case utf16BE:
		return []byte{0, '\n'}
	}
	return []byte{'\n'}
}

// wholeUnits rounds a length down to whole code units.
func (e encoding) wholeUnits(n int64) int64 {
	if e == utf8Text {
		return n
	}
	return n &^ 1
}

// lineEnd returns the index just past data's first newline, or -1.
func (e encoding) lineEnd(data []byte) int {
	newline := e.newline()
	for from := 0; ; from++ {
		i := bytes.Index(data[from:], newline)
		if i < 0 {
			return -1
		}
		from += i
		if from%len(newline) == 0 {
			return from + len(newline)
		}
	}
}

// text decodes a line. The result may share raw's memory, which spares a copy
// of every line: raw must not be written to again.
func (e encoding) text(raw []byte) string {
	if e != utf8Text {
		order := unicode.LittleEndian
		if e == utf16BE {
			order = unicode.BigEndian
		}
		// The decoder replaces what it cannot read, and never fails.
		raw, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(raw)
	}
	return strings.Trim(unsafe.String(unsafe.SliceData(raw), len(raw)), " \t\r\n\x00\ufeff")
}

// A span is a run of a file's bytes.
type span struct {
	At  int64 `json:"a"`
	Len int64 `json:"n"`
}

// A source is an open transcript. After a read error, which err keeps, later
// reads give nothing.
type source struct {
	file *os.File
	info fs.FileInfo
	err  error
	// text gives the size bytes that are parsed: the file's own, or its decompressed text.
	text io.ReaderAt
	size int64
	zstd *zstdFile
	// unfinished is set for a compressed file or a document that lacks its end.
	unfinished bool
}

func openSource(path string) (*source, error) {
	// Merely opening a device can have effects, so look first. The second look
	// and the open flags cover a file that is swapped in between.
	if _, err := regularFile(path); err != nil {
		return nil, err
	}
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = notRegular(path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &source{file: file, info: info, text: file, size: info.Size()}, nil
}

func regularFile(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = notRegular(path)
	}
	return info, err
}

func notRegular(path string) error {
	return fmt.Errorf("%s is not a regular file, so it cannot be a transcript", path)
}

// read returns the bytes of at, or fewer where the file ends.
func (s *source) read(at span) []byte {
	n := min(at.Len, s.size-at.At)
	if at.At < 0 || n <= 0 {
		return nil
	}
	return s.readInto(make([]byte, n), at.At)
}

func (s *source) readInto(buf []byte, at int64) []byte {
	if s.err != nil || at >= s.size {
		return nil
	}
	n, err := s.text.ReadAt(buf[:min(int64(len(buf)), s.size-at)], at)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return buf[:n]
}

// lineLength finds the length of the line at start without keeping it. It stops
// at the end of the file, or once the line is over MaxLine.
func (s *source) lineLength(enc encoding, start int64) (n int64, ended bool) {
	buf := make([]byte, chunkSize)
	for n <= MaxLine {
		data := s.readInto(buf, start+n)
		if end := enc.lineEnd(data); end >= 0 {
			return n + int64(end), true
		}
		n += enc.wholeUnits(int64(len(data)))
		if len(data) < len(buf) {
			break
		}
	}
	return n, false
}
