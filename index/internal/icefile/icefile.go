// Package icefile builds segments in ice v1, Bluge's file format, and reads
// their postings. Bluge stores, merges and deletes from them as from its own.
//
// Bluge's builder makes a map for each document and a bitmap for each term,
// which was half the time of an import. Its reader goes through three
// interfaces for each posting, which was a third of a prompt's.
package icefile

import (
	"math"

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
	// The footer has four addresses and three words. The third address is of the table of fields.
	footerSize, fieldTableAt = 4*8 + 3*4, 2 * 8
)

// file is a segment whose bytes can be reached.
type file struct {
	segment.Segment
	bytes []byte
}

// Load opens a segment for Bluge, and for OpenTerms.
func Load(data *segment.Data) (segment.Segment, error) {
	loaded, err := ice.Load(data)
	if err != nil {
		return nil, err
	}
	bytes, err := data.Read(0, data.Len()) // a mapped file is not copied
	return file{loaded, bytes}, err
}

// Merge is ice's, for segments from Load or Build.
func Merge(segments []segment.Segment, deleted []*roaring.Bitmap, bufferSize int) segment.Merger {
	own := make([]segment.Segment, len(segments))
	for i, s := range segments {
		own[i] = s.(file).Segment
	}
	return ice.Merge(own, deleted, bufferSize)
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
