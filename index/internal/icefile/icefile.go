// Package icefile builds and merges segments in ice v1, Bluge's file format, and
// reads their postings. Bluge stores them, plans their merges and deletes from them as from its own.
//
// Bluge's builder makes a map for each document and a bitmap for each term,
// which was half the time of an import. Its reader goes through three
// interfaces for each posting, which was a third of a prompt's.
package icefile

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/RoaringBitmap/roaring"
	segment "github.com/blugelabs/bluge_segment_api"
	"github.com/blugelabs/ice"
)

const (
	// In this mode a list is cut into one chunk, and one more for each postingsPerChunk.
	chunkMode, postingsPerChunk = 1025, 1024
	noDocValues, noLocations    = math.MaxUint64, 0
	// lonePosting marks a dictionary value that holds its term's only posting:
	// a norm and a document, of loneBits each.
	lonePosting, loneBits = 1 << 63, 31
	loneMask              = 1<<loneBits - 1
	// The footer has four addresses and three words. The second and third lead to the stored values and the fields.
	footerSize, storedTableAt, fieldTableAt = 4*8 + 3*4, 8, 2 * 8
)

// file is a segment whose bytes can be reached.
type file struct {
	segment.Segment
	bytes []byte
}

// Load opens a segment for Bluge, and for OpenTerms.
func Load(data *segment.Data) (segment.Segment, error) {
	var f file
	err := CatchFaults(func() (err error) {
		if f.Segment, err = ice.Load(data); err != nil {
			return err
		}
		// ice reads a dictionary on first use, under a lock that a fault or an error leaves held.
		for _, field := range f.Fields() {
			if _, err := f.Segment.Dictionary(field); err != nil {
				return err
			}
		}
		f.bytes, err = data.Read(0, data.Len()) // a mapped file is not copied
		return err
	})
	return f, err
}

// DocsMatchingTerms catches faults because Bluge calls it, and Load, from goroutines of its own.
func (f file) DocsMatchingTerms(terms []segment.Term) (docs *roaring.Bitmap, err error) {
	err = CatchFaults(func() (err error) {
		docs, err = f.Segment.DocsMatchingTerms(terms)
		return err
	})
	return docs, err
}

// ErrDamaged is the index's error of that name.
var ErrDamaged = errors.New("the search index is damaged")

// CatchFaults turns a panic, or a fault in a mapped file that has changed under
// us, into ErrDamaged. It covers only the calling goroutine.
func CatchFaults(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return work()
}

// dictionary carries the bytes out past the wrapper that Bluge puts on a segment.
type dictionary struct {
	segment.Dictionary
	bytes []byte
}

func (f file) Dictionary(field string) (segment.Dictionary, error) {
	d, err := f.Segment.Dictionary(field)
	return dictionary{d, f.bytes}, err
}
