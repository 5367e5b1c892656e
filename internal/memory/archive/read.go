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
	"maps"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"aforesaid/internal/base/disk"
)

const maxLine = 256 << 20

// Error says why a file cannot be imported.
type Error struct {
	Line  int
	Cause string
	newer bool
}

// ErrNewer is matched by the Error of an archive that a later version wrote.
var ErrNewer = errors.New("the archive has a newer format")

// Is is for errors.Is.
func (e *Error) Is(target error) bool { return e.newer && target == ErrNewer }

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Invalid is for a visitor of Read that finds fault with a record.
func Invalid(format string, args ...any) error {
	return &Error{Cause: "the archive is damaged: " + fmt.Sprintf(format, args...) + "; use another copy, or export again"}
}

// Read gives visit each record and the size of its line. Only its end shows
// that an archive is whole, so read it through once before acting on it.
func Read(from io.Reader, visit func(r Record, size int) error) (counts Counts, err error) {
	text, number := decode(from), 0
	defer func() {
		if fault := new(Error); errors.As(err, &fault) {
			fault.Line = max(number, 1)
		}
	}()
	if !startsLikeArchive(text) {
		return nil, notAnArchive(text)
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxLine)
	lines.Split(new(lineSplitter).split)
	counts, sum, begun, ended := Counts{}, sha256.New(), false, false
	for lines.Scan() {
		number++
		line := bytes.Trim(lines.Bytes(), padding)
		if len(line) == 0 {
			continue
		}
		if !utf8.Valid(line) {
			line = []byte(disk.Text(line))
		}
		var kind string
		kind, err = typeOf(line)
		switch {
		case ended:
			err = Invalid("there is more after its trailer")
		case err != nil:
		case !begun:
			begun, err = true, checkHeader(line)
		case kind == "trailer":
			ended, err = true, checkTrailer(line, counts, sum.Sum(nil))
		default:
			var record Record
			if record, err = parseRecord(kind, line); err == nil {
				counts[kind]++
				err = visit(record, len(line))
			}
		}
		if err != nil {
			return nil, err
		}
		sum.Write(line)
		sum.Write([]byte{'\n'})
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		number++
		return nil, Invalid("the line is over %d MB", maxLine>>20)
	case err != nil:
		return nil, err
	case !ended:
		return nil, Invalid("it is cut short, with no trailer")
	}
	return counts, nil
}

// padding is what editors and copying add around a line.
const padding = " \t\ufeff\x00\x1a"

// decode reads UTF-16 with a byte order mark as UTF-8.
func decode(from io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), 64<<10)
}

var opening = regexp.MustCompile(`^[\s\x{feff}]*\{[^{]*"format"\s*:\s*"` + formatName + `"`)

func startsLikeArchive(text *bufio.Reader) bool {
	start, _ := text.Peek(1024) // a short file gives what it has
	return opening.Match(start)
}

func notAnArchive(text *bufio.Reader) error {
	start, err := text.Peek(16)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(start) == 0:
		return &Error{Cause: "the file is empty; export again"}
	case bytes.HasPrefix(start, []byte("\x1f\x8b")), bytes.HasPrefix(start, []byte("PK\x03\x04")), bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		return &Error{Cause: "the file is compressed; unpack it first"}
	case bytes.Contains(start, []byte{0}):
		return &Error{Cause: disk.ErrZeroBytes.Error()}
	}
	return &Error{Cause: "this is not an archive from `aforesaid export`, which starts with a header; `aforesaid ingest` reads transcripts and documents"}
}

// A lineSplitter ends a line at LF, CRLF or CR. JSON has neither inside a string.
type lineSplitter struct {
	// searched is how much of the line is known to have no end. A scanner offers
	// the whole line again after each small read.
	searched int
}

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data[s.searched:], "\r\n")
	if end >= 0 {
		end += s.searched
	}
	s.searched = 0
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		s.searched = max(0, len(data)-1)
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	default:
		return end + 1, data[:end], nil
	}
}

func parse(line []byte, into any) error {
	err := json.Unmarshal(line, into)
	mistyped := new(json.UnmarshalTypeError)
	switch {
	case err == nil:
		return nil
	case errors.As(err, &mistyped):
		return Invalid("%q cannot be a %.40s", mistyped.Field, mistyped.Value)
	case strings.Contains(err.Error(), "unexpected end"):
		return Invalid("the line is cut short")
	}
	return Invalid("the line is not JSON (%v)", err)
}

// leadingType matches the lines that Write makes, which then need be parsed only once.
var leadingType = regexp.MustCompile(`^\{"type":"([a-z]+)",`)

func typeOf(line []byte) (string, error) {
	if found := leadingType.FindSubmatch(line[:min(len(line), 32)]); found != nil {
		return string(found[1]), nil
	}
	var record struct{ Type string }
	err := parse(line, &record)
	return record.Type, err
}

func parseRecord(kind string, line []byte) (Record, error) {
	create := types[kind]
	if create == nil {
		return nil, Invalid("%.40q is not a type of record", kind)
	}
	record := create()
	if err := parse(line, record); err != nil {
		return nil, err
	}
	if err := record.check(); err != nil {
		return nil, Invalid("in this %s, %s", kind, strings.ReplaceAll(err.Error(), "\n", " and "))
	}
	respellPaths(record, restoreStray)
	return record, nil
}

// homeOf returns what the header of a valid archive says of its home.
func homeOf(file io.ReadSeeker) (string, error) {
	_, err := file.Seek(0, io.SeekStart)
	start, _ := decode(file).Peek(1024) // a short file gives what it has
	var h header
	_ = json.NewDecoder(bytes.NewReader(bytes.TrimLeft(start, padding+"\r\n"))).Decode(&h) // it is then another home's
	return h.Home, err
}

func checkHeader(line []byte) error {
	var h struct{ Version int } // a newer header's other fields may differ
	switch err := parse(line, &h); {
	case err != nil:
		return err
	case h.Version > Version:
		return &Error{newer: true, Cause: fmt.Sprintf("the archive has version %d, from a newer aforesaid than this one (version %d); upgrade aforesaid", h.Version, Version)}
	case h.Version < 1:
		return Invalid("its header has no version")
	}
	return nil
}

func checkTrailer(line []byte, counts Counts, sum []byte) error {
	var t trailer
	switch err := parse(line, &t); {
	case err != nil:
		return err
	case !maps.Equal(t.Counts, counts):
		for kind := range types {
			if t.Counts[kind] != counts[kind] {
				return Invalid("its trailer counts %d %s records, but it has %d", t.Counts[kind], kind, counts[kind])
			}
		}
		return Invalid("its trailer counts records that it does not have")
	case t.SHA256 != hex.EncodeToString(sum):
		return Invalid("its checksum does not match, so a line above was edited or reformatted")
	}
	return nil
}
