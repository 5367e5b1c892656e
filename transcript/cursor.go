package transcript

import (
	"encoding/json"
	"hash/crc32"
)

// stateVersion is raised when a saved state no longer suits the parsers. Files
// are then read again from the start.
const stateVersion = 2

// Version is raised when the readers learn to get more from a file. Every file
// is then read again from the start.
const Version = 2

// Outdated reports whether an earlier release made c, and this one may get more
// from the file. Read then starts over, so call it even if the file is unchanged.
func (c Cursor) Outdated() bool {
	s, ok := decodeState(c)
	return len(c.State) > 0 && (!ok || s.outdated())
}

// state is what Cursor.State holds.
type state struct {
	Version int   `json:"v"`
	Readers int   `json:"readers"`
	Offset  int64 `json:"offset"`
	// Again is how much of the file an earlier release had read.
	Again int64 `json:"again,omitzero"`
	// Unpacked is the length of a compressed file's text.
	Unpacked int64 `json:"unpacked,omitzero"`

	Identity uint64        `json:"file"`
	Size     int64         `json:"size"`
	Modified int64         `json:"modified"`
	Head     fingerprint   `json:"head"`
	Tail     []fingerprint `json:"tail,omitempty"`

	Encoding encoding `json:"encoding,omitzero"`
	// Discarding is set while Offset is inside an oversized line.
	Discarding bool `json:"discarding,omitzero"`
	Skipped    int  `json:"skipped,omitzero"`
	// Unclaimed is set once there was a record that no format recognises.
	Unclaimed bool `json:"unclaimed,omitzero"`

	Agent  string          `json:"agent,omitzero"`
	Thread thread          `json:"thread"`
	Parser json.RawMessage `json:"parser,omitempty"`
}

// A fingerprint is the checksum of some bytes that were read. It shows whether they have changed.
type fingerprint struct {
	span
	Sum uint32 `json:"s"`
}

const (
	headLen   = 256
	sampleLen = 128
)

// resume returns the state saved in from, or the starting state if that is
// unreadable or the file is no longer the one it describes.
func resume(src *source, path string, from Cursor) (state, error) {
	s, ok := decodeState(from)
	if !ok || s.Offset != from.Offset || s.Offset <= 0 {
		s = state{}
	}
	packed := isZstd(src.read(span{0, signatureLen}))
	if !packed && (s.Unpacked > 0 || !s.describes(src)) {
		return state{}, nil
	}
	if s.outdated() {
		s = s.restarted()
	}
	if packed {
		err := src.unpack(path, &s)
		return s, err
	}
	return s, nil
}

func decodeState(c Cursor) (s state, ok bool) {
	err := json.Unmarshal(c.State, &s)
	return s, err == nil
}

func (s *state) unrecognised() bool {
	return s.Agent == "" && s.Unclaimed || s.Thread.unrecognised()
}

func (s *state) outdated() bool { return s.Version != stateVersion || s.Readers < Version }

// restarted is the state in which a file is read again. What was not understood before is all new.
func (s *state) restarted() state {
	if s.Agent == "" || s.unrecognised() {
		return state{}
	}
	return state{Again: max(s.Again, s.Offset), Encoding: s.Encoding}
}

// describes reports whether src is still the file that was read, perhaps with more at its end.
func (s *state) describes(src *source) bool {
	size := src.info.Size()
	if s.Identity != src.identity() || size < s.Offset {
		return false
	}
	// Written to without growing: the change may lie between the fingerprints.
	if size == s.Size && s.Size == s.Offset && src.info.ModTime().UnixNano() != s.Modified {
		return false
	}
	for _, f := range append([]fingerprint{s.Head}, s.Tail...) {
		if crc32.ChecksumIEEE(src.read(f.span)) != f.Sum {
			return false
		}
	}
	return true
}

// advance moves past data, whose last line starts at index last. Fingerprints
// come from the bytes that were parsed, not from the file as it may be by now.
func (s *state) advance(data []byte, last int) {
	if len(data) == 0 {
		return
	}
	sample := func(from, n int) fingerprint {
		part := data[from:min(from+n, len(data))]
		return fingerprint{span{s.Offset + int64(from), int64(len(part))}, crc32.ChecksumIEEE(part)}
	}
	if s.Offset == 0 {
		s.Head = sample(0, headLen)
	}
	switch {
	case len(data)-last > 3*sampleLen:
		// Records tend to end alike, so the start and middle are sampled too.
		s.Tail = []fingerprint{sample(last, sampleLen), sample((last+len(data)-sampleLen)/2, sampleLen), sample(len(data)-sampleLen, sampleLen)}
	case len(data) > len("\r\x00\n\x00"):
		s.Tail = []fingerprint{sample(max(0, len(data)-3*sampleLen), 3*sampleLen)}
	}
	s.Offset += int64(len(data))
}
