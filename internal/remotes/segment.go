package remotes

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"filippo.io/age"
	"github.com/klauspost/compress/gzip"

	"aforesaid/internal/memory/archive"
	"aforesaid/internal/remotes/storage"
	"aforesaid/internal/store"
)

// A segment is a file on a remote: a batch, compressed and then encrypted.
// docs/reference/remotes.md describes the format.
type segment struct {
	store.Segment
	// writer is the machine under whose prefix it lies. It is the author, unless
	// it has rewritten the author's segment without something that was forgotten.
	writer string
	// An author numbers its segments from 1. One that replaces several has all their numbers.
	first, last int64
}

// The random part keeps a copied home from ever writing over its original's segment.
var segmentName = regexp.MustCompile(`^([0-9a-f]{16})/([0-9a-f]{16})-(\d{10})-(\d{10})-[0-9a-f]{8}\.age$`)

func newSegment(writer, author string, first, last int64) segment {
	var random [4]byte
	_, _ = rand.Read(random[:]) // it never fails
	s, _ := parseSegment(store.Segment{Name: fmt.Sprintf("%s/%s-%010d-%010d-%x.age", writer, author, first, last, random)})
	return s
}

// parseSegment reports false for any other file, such as one that is still being copied.
func parseSegment(stored store.Segment) (segment, bool) {
	parts := segmentName.FindStringSubmatch(stored.Name)
	if parts == nil {
		return segment{}, false
	}
	s := segment{Segment: stored, writer: parts[1]}
	s.Author = parts[2]
	s.first, _ = strconv.ParseInt(parts[3], 10, 64) // ten digits always fit
	s.last, _ = strconv.ParseInt(parts[4], 10, 64)
	return s, s.first <= s.last
}

// segmentsAmong returns the segments among files, in each author's order.
func segmentsAmong(files []storage.File) (segments []segment) {
	for _, file := range files {
		if s, ok := parseSegment(store.Segment{Name: file.Name, Size: file.Size}); ok {
			segments = append(segments, s)
		}
	}
	return sorted(segments)
}

func sorted(segments []segment) []segment {
	slices.SortFunc(segments, func(a, b segment) int {
		return cmp.Or(cmp.Compare(a.Author, b.Author), cmp.Compare(a.first, b.first), cmp.Compare(a.Name, b.Name))
	})
	return segments
}

// A gap is a run of an author's numbers that no segment has.
type gap struct {
	author      string
	first, last int64
}

// gapsIn takes sorted segments.
func gapsIn(segments []segment) (gaps []gap) {
	reached := map[string]int64{}
	for _, s := range segments {
		if next := reached[s.Author] + 1; s.first > next {
			gaps = append(gaps, gap{s.Author, next, s.first - 1})
		}
		reached[s.Author] = max(reached[s.Author], s.last)
	}
	return gaps
}

func (k key) seal(b *archive.Batch) ([]byte, error) {
	var file bytes.Buffer
	encrypted, err := age.Encrypt(&file, k.recipient)
	if err != nil {
		return nil, err
	}
	compressed := gzip.NewWriter(encrypted)
	err = errors.Join(b.Write(compressed), compressed.Close(), encrypted.Close())
	return file.Bytes(), err
}

// An unreadable error is a fault of one segment, which holds up no other.
type unreadable struct{ error }

func (u unreadable) Unwrap() error { return u.error }

var (
	errWrongKey = errors.New("cannot be opened with this key; use the same key file on every machine")
	errDamaged  = errors.New("is cut short or altered; if it is still being copied, wait, and otherwise delete it, so that a machine which had it sends it again")
	errNewer    = errors.New("was written by a newer aforesaid; upgrade aforesaid here")
)

func (k key) open(name string, file []byte) (*archive.Batch, error) {
	const largestBatch = 4 * storage.MaxFile
	decrypted, err := age.Decrypt(bytes.NewReader(file), k.identity)
	if errors.As(err, new(*age.NoIdentityMatchError)) {
		return nil, unreadable{errWrongKey}
	}
	var text io.Reader
	if err == nil {
		text, err = gzip.NewReader(decrypted)
	}
	var b *archive.Batch
	if err == nil {
		b, err = archive.ReadBatch(io.LimitReader(text, largestBatch))
	}
	switch {
	case errors.Is(err, archive.ErrNewer):
		return nil, unreadable{errNewer}
	case err != nil || b.Sender.Segment != name:
		return nil, unreadable{errDamaged}
	}
	return b, nil
}
