package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// MaxLine is the length in bytes of the longest line that is read. Longer ones
// are skipped and counted.
const MaxLine = 64 << 20

// abandoned is the age at which a file that lacks its end counts as a bad line.
const abandoned = time.Minute

// Read parses the next chunk of the transcript at path: about a megabyte, or
// one long line or JSON document. The format, and Zstandard compression, are told
// from the content. If the file was cut short,
// rewritten or replaced since from was made, Read starts over.
//
// A missing file gives an error that matches fs.ErrNotExist. Anything but a
// regular file is refused.
func Read(path string, from Cursor) (Batch, error) {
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
	r.conv = conversation{thread: &r.Thread, path: path, reread: r.reread}
	more := r.readChunk()
	if src.err != nil {
		return Batch{}, src.err
	}
	if more && src.archive != nil {
		parked.put(src.archive)
	}
	if src.unfinished && time.Since(src.info.ModTime()) > abandoned {
		r.Skipped++
	}
	next, err := r.cursor()
	if err != nil {
		return Batch{}, fmt.Errorf("saving the position in %s: %w", path, err)
	}
	return Batch{
		Agent:        r.Agent,
		Session:      r.Thread.Session,
		SubAgent:     r.Thread.SubAgent,
		Dir:          r.Thread.FirstDir,
		Born:         r.Thread.Born,
		Entries:      r.conv.entries,
		Next:         next,
		More:         more,
		Skipped:      r.Skipped,
		Unrecognised: r.unrecognised(),
	}, nil
}

// A reader splits one chunk into records and feeds them to the file's parser.
type reader struct {
	state
	src    *source
	parser parser
	conv   conversation
}

func (r *reader) restoreParser() bool {
	for _, f := range formats {
		if f.agent == r.Agent {
			r.parser = f.parser()
			return json.Unmarshal(r.Parser, r.parser) == nil
		}
	}
	return r.Agent == ""
}

func (r *reader) cursor() (Cursor, error) {
	r.Identity, r.Size, r.Modified = r.src.identity(), r.src.info.Size(), r.src.info.ModTime().UnixNano()
	r.Version, r.Readers = stateVersion, readersVersion
	if r.src.archive != nil {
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
		if len(data) < sniffLen {
			return false
		}
		r.Encoding = sniff(data[:sniffLen])
		if r.readDocument(data) {
			return false
		}
	}
	start := r.Offset
	atEnd := len(data) < chunkSize || start+chunkSize == r.src.size
	data = data[:r.Encoding.whole(int64(len(data)))]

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
	if !strings.EqualFold(filepath.Ext(withoutArchiveExt(r.conv.path)), ".json") {
		return false
	}
	if r.src.unfinished = unfinished; !unfinished {
		r.Skipped++
	}
	return true
}

// readLongLine reads the line that begins with head and runs past one chunk.
func (r *reader) readLongLine(head []byte) (more bool) {
	start := r.Offset
	n, ended := r.src.measure(r.Encoding, start)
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
	done, last := 0, 0
	for done < len(data) {
		n := r.Encoding.lineEnd(data[done:])
		if n < 0 {
			if n = r.completeLength(data[done:], atEnd); n == 0 {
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
	record, parted := line, 0
	if r.Encoding == utf8Text {
		// Padding is left unread: the writer may yet fill it.
		line = bytes.TrimRight(line, "\x00")
		for n := crEnd(line); n > 0; n = crEnd(line[parted:]) {
			parted += n
		}
		record = line[max(parted, bytes.LastIndexByte(line, 0)+1):]
	}
	text := r.Encoding.text(record)
	if _, ok := parseObject(text); !ok {
		// UTF-16 records that only a CR parts would otherwise wait for ever, unreported.
		r.Thread.Drift = r.Thread.Drift || strings.Contains(text, "}\r{")
		return parted
	}
	return len(line)
}

// crEnd returns the index just past the first CR that alone parts two records,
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
// record and its newline, so they part records too.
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
			} else {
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

func (r *reader) parse(rec object) {
	rec = rec.tidy()
	for i := 0; r.parser == nil && i < len(formats); i++ {
		if f := formats[i]; f.claims(rec) {
			r.Agent, r.parser = f.agent, f.parser()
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
	for _, name := range []string{"message", "content", "text", "payload", "data", "role", "parts"} {
		if rec.has(name) {
			return false
		}
	}
	kind := strings.ToLower(rec.str("type"))
	return len(rec) == 0 || rec.has("sessionId") && kind != "" && !soundsHuman(kind)
}

// reread returns an earlier record, so that no state need hold its text.
func (r *reader) reread(at span) object {
	rec, _ := parseObject(r.Encoding.text(r.src.read(at)))
	return rec.tidy()
}
