package icefile

import (
	"io"

	"github.com/RoaringBitmap/roaring"
	segment "github.com/blugelabs/bluge_segment_api"
	"github.com/blugelabs/ice"
)

// Content writes a segment's file, and gives up once closing is closed.
type Content func(to io.Writer, closing chan struct{}) (int64, error)

// WriteTo makes it what Bluge's directory persists.
func (c Content) WriteTo(to io.Writer, closing chan struct{}) (int64, error) { return c(to, closing) }

// Copy returns the file of a segment that was loaded from one, without the
// dropped documents and the terms that only they have. dropped may be nil.
func Copy(s segment.Segment, dropped *roaring.Bitmap) Content {
	return func(to io.Writer, closing chan struct{}) (int64, error) {
		d, err := s.Dictionary("")
		if err != nil {
			return 0, err
		}
		bytes := d.(dictionary).bytes
		if dropped == nil {
			n, err := to.Write(bytes)
			return int64(n), err
		}
		own, err := ice.Load(segment.NewDataBytes(bytes))
		if err != nil {
			return 0, err
		}
		return ice.Merge([]segment.Segment{own}, []*roaring.Bitmap{dropped}, 1<<20).WriteTo(to, closing)
	}
}
