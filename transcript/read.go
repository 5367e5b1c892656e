package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
)

// MaxLine is the length in bytes of the longest line that is read. Longer ones
// are skipped and counted.
const MaxLine = 64 << 20

// abandonedAfter is the age at which a file that lacks its end counts as a bad line.
const abandonedAfter = time.Minute

// Read parses the next chunk of the transcript at path: about a megabyte, or
// one long line or JSON document. The format, and Zstandard compression, are told
// from the content. If the file was cut short, rewritten or replaced since from
// was made, Read starts over.
//
// In a database, or a file that is rewritten whole, Read gives the entries that are
// new or have changed. If that file holds many sessions, path is one that List gave.
//
// A missing file or session gives an error that matches fs.ErrNotExist. Anything
// but a regular file is refused.
func Read(path string, from Cursor) (Batch, error) {
	file, session := SplitPath(path)
	if kind := storeOf(file); kind.read != nil {
		return readStored(kind, file, session, from)
	}
	src, err := openSource(path)
	if err != nil {
		return Batch{}, err
	}
	defer src.file.Close()

	saved, err := resume(src, path, from)
	if err != nil {
		return Batch{}, err
	}
	r := reader{src: src, state: saved}
	if !r.restoreParser() {
		r = reader{src: src}
	}
	r.conv = conversation{thread: &r.Thread, path: path, reread: r.reread, again: r.Again}
	more := r.readChunk()
	if src.err != nil {
		return Batch{}, src.err
	}
	if more && src.zstd != nil {
		partlyRead.put(src.version(path), src.zstd)
	}
	if src.unfinished && time.Since(src.info.ModTime()) > abandonedAfter {
		r.Skipped++
	}
	next, err := r.cursor()
	if err != nil {
		return Batch{}, fmt.Errorf("saving the position in %s: %w", path, err)
	}
	batch := r.conv.batch(r.Agent, next)
	batch.More, batch.Skipped, batch.Unrecognised = more, r.Skipped, r.unrecognised()
	if r.Agent == agent.Cursor {
		batch.Twin.Prefix = bubbleKey
	}
	return batch, nil
}

// A reader splits one chunk into records and feeds them to the file's parser.
type reader struct {
	state
	src    *source
	parser parser
	conv   conversation
}

func (r *reader) restoreParser() bool {
	f := formatWhere(func(f format) bool { return f.agent == r.Agent })
	if f.agent == "" {
		return r.Agent == ""
	}
	r.parser = f.newParser()
	return json.Unmarshal(r.Parser, r.parser) == nil
}

func (r *reader) cursor() (Cursor, error) {
	r.Identity, r.Size, r.Modified = r.src.identity(), r.src.info.Size(), r.src.info.ModTime().UnixNano()
	r.Version, r.Readers = stateVersion, Version
	if r.src.zstd != nil {
		r.Unpacked = r.src.size
	}
	var err error
	if r.parser != nil {
		if r.Parser, err = json.Marshal(r.parser); err != nil {
			return Cursor{}, err
		}
	}
	saved, err := json.Marshal(&r.state)
	return Cursor{Offset: r.Offset, State: saved}, err
}

// readChunk reports whether there is more to read now.
func (r *reader) readChunk() (more bool) {
	data := r.src.read(span{r.Offset, chunkSize})
	if r.Offset == 0 {
		if len(data) < signatureLen {
			return false
		}
		// Otherwise the user would only hear that every line is malformed.
		if r.Encoding == utf8Text && bytes.HasPrefix(bytes.TrimPrefix(data, []byte{0}), []byte("{\x00\"\x00")) {
			r.src.err = fmt.Errorf("%s: %w", r.conv.path, disk.ErrZeroBytes)
			return false
		}
		r.Encoding = cmp.Or(r.Encoding, encodingOf(data))
		if r.readDocument(data) {
			return false
		}
	}
	start := r.Offset
	atEnd := len(data) < chunkSize || start+chunkSize == r.src.size
	data = data[:r.Encoding.wholeUnits(int64(len(data)))]

	switch end := r.Encoding.lineEnd(data); {
	case r.Discarding && end < 0:
		r.advance(data, 0)
	case r.Discarding:
		r.Discarding = false
		r.advance(data[:end], 0)
		r.readLines(data[end:], atEnd)
	case end < 0 && !atEnd:
		return r.readLongLine(data)
	default:
		r.readLines(data, atEnd)
	}
	return !atEnd && r.Offset > start
}

// readDocument reads a file that is one JSON object over many lines, and reports
// whether it is one. Such a file is rewritten whole, and waits until it is.
func (r *reader) readDocument(head []byte) bool {
	end := r.Encoding.lineEnd(head)
	if end < 0 || r.Encoding.text(head[:end]) != "{" {
		return false
	}
	unfinished := false
	if r.src.size <= MaxLine {
		data := r.src.read(span{0, r.src.size})
		text := r.Encoding.text(data)
		unfinished = !strings.HasSuffix(text, "\n}")
		if rec, ok := parseObject(text); ok {
			r.conv.at = span{0, int64(len(data))}
			r.parse(rec)
			r.advance(data, 0)
			return true
		}
	}
	if !strings.EqualFold(filepath.Ext(withoutZstdExt(r.conv.path)), ".json") {
		return false
	}
	r.src.unfinished = unfinished
	if !unfinished {
		r.Skipped++
	}
	return true
}

// readLongLine reads the line that begins with head and runs past one chunk.
func (r *reader) readLongLine(head []byte) (more bool) {
	start := r.Offset
	n, ended := r.src.lineLength(r.Encoding, start)
	length := n
	if ended {
		length -= int64(len(r.Encoding.newline()))
	}
	if length > MaxLine {
		r.Skipped++
		r.advance(head, 0)
		// The rest was just scanned; only its end is needed, for a fingerprint.
		r.Offset = start + n - sampleLen
		r.advance(r.src.read(span{r.Offset, sampleLen}), 0)
		r.Discarding = !ended
		return r.Offset < r.src.size
	}
	r.readLines(r.src.read(span{start, n}), !ended)
	return ended && r.Offset > start && r.Offset < r.src.size
}

// readLines consumes data's whole lines. If data reaches the end of the file,
// it also consumes a last line that lacks only its newline.
func (r *reader) readLines(data []byte, atEnd bool) {
	const usualLine = 512 // a little under, so that the entries are seldom copied
	r.conv.entries = slices.Grow(r.conv.entries, min(len(data), chunkSize)/usualLine)
	done, last := 0, 0
	for done < len(data) {
		n := r.Encoding.lineEnd(data[done:])
		if n < 0 {
			n = r.completeLength(data[done:], atEnd)
			if n == 0 {
				break
			}
		}
		r.readLine(data[done:done+n], r.Offset+int64(done))
		last, done = done, done+n
	}
	r.advance(data[:done], last)
}

// completeLength returns how much of an unterminated line may be consumed.
func (r *reader) completeLength(line []byte, atEnd bool) int {
	if !atEnd {
		return 0
	}
	record := line
	complete := 0 // the length of the records that a CR alone has ended
	if r.Encoding == utf8Text {
		// Padding is left unread: the writer may yet fill it.
		line = bytes.TrimRight(line, "\x00")
		for n := crEnd(line); n > 0; n = crEnd(line[complete:]) {
			complete += n
		}
		record = line[max(complete, bytes.LastIndexByte(line, 0)+1):]
	}
	text := r.Encoding.text(record)
	if _, ok := parseObject(text); !ok {
		// UTF-16 records that only a CR separates would otherwise wait for ever, unreported.
		r.Thread.Missed = r.Thread.Missed || strings.Contains(text, "}\r{")
		return complete
	}
	return len(line)
}

// crEnd returns the index just past the first CR that alone separates two records,
// or 0. No JSON value holds such a CR.
func crEnd(line []byte) int {
	for end := 0; ; {
		i := bytes.IndexByte(line[end:], '\r')
		if i < 0 {
			return 0
		}
		end += i + 1
		if bytes.HasSuffix(line[:end], []byte("}\r")) && bytes.HasPrefix(bytes.TrimLeft(line[end:], " \t\r"), []byte("{")) {
			return end
		}
	}
}

// readLine parses what lies between two newlines.
func (r *reader) readLine(line []byte, at int64) {
	for n := crEnd(line); n > 0 && r.Encoding == utf8Text; n = crEnd(line) {
		r.readRecords(line[:n], at)
		line, at = line[n:], at+int64(n)
	}
	r.readRecords(line, at)
}

// readRecords parses one line. A crash can leave NULs in place of the end of a
// record and its newline, so they separate records too.
func (r *reader) readRecords(line []byte, at int64) {
	malformed := false
	for len(line) > 0 {
		record, rest := line, []byte(nil)
		if i := bytes.IndexByte(line, 0); i >= 0 && r.Encoding == utf8Text {
			record, rest = line[:i], bytes.TrimLeft(line[i:], "\x00")
		}
		if text := r.Encoding.text(record); text != "" {
			if rec, ok := parseObject(text); ok {
				r.conv.at = span{at, int64(len(record))}
				r.parse(rec)
			} else if !r.readDamaged(record, at) {
				malformed = true
			}
		}
		at += int64(len(line) - len(rest))
		line = rest
	}
	if malformed {
		r.Skipped++
	}
}

// readDamaged parses the whole records on a line that is not one, and reports
// whether they are all that it holds.
func (r *reader) readDamaged(line []byte, at int64) bool {
	if r.Encoding != utf8Text {
		return false
	}
	text := string(line)
	isRecord := func(rec object) bool {
		return rec.has("timestamp") && formatWhere(func(f format) bool { return f.recognises(rec) }).agent != ""
	}
	whole, end := true, 0
	for start, length := range wholeRecords(text, isRecord) {
		whole = whole && r.Encoding.text(line[end:start]) == ""
		end = start + length
		rec, _ := parseObject(text[start:end])
		r.conv.at = span{at + int64(start), int64(length)}
		r.parse(rec)
	}
	return whole && r.Encoding.text(line[end:]) == ""
}

func (r *reader) parse(rec object) {
	rec = rec.normalise()
	if r.parser == nil {
		if f := formatWhere(func(f format) bool { return f.recognises(rec) }); f.agent != "" {
			r.Agent, r.parser = f.agent, f.newParser()
		}
	}
	if r.parser != nil {
		r.parser.parse(&r.conv, rec)
	} else if !isSessionNote(rec) {
		r.Unclaimed = true
	}
}

// isSessionNote reports whether rec looks like a setting or a counter attached
// to a session. New types of these appear often, and mean no lost conversation.
func isSessionNote(rec object) bool {
	if slices.ContainsFunc([]string{"message", "content", "text", "payload", "data", "role", "parts"}, rec.has) {
		return false
	}
	kind := strings.ToLower(rec.str("type"))
	return len(rec) == 0 || rec.has("sessionId") && kind != "" && !suggestsPrompt(kind)
}

// reread returns an earlier record, so that no state need hold its text.
func (r *reader) reread(at span) object {
	rec, _ := parseObject(r.Encoding.text(r.src.read(at)))
	return rec.normalise()
}
