package store

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func TestAGapIsZeroedUnlessItHoldsOnlyASparePointer(t *testing.T) {
	const size, gapAt, cellAt = 4096, 10, 4000
	for gap, wantZeroed := range map[string]bool{
		"":                 false,
		"\x0f\x00":         false,
		"ab":               true,
		"\x0f\x00a":        true,
		"\x00\x00\x00text": true,
	} {
		page := make([]byte, size)
		page[0] = 13 // a leaf of a table, with one cell
		binary.BigEndian.PutUint16(page[3:], 1)
		binary.BigEndian.PutUint16(page[5:], cellAt)
		binary.BigEndian.PutUint16(page[8:], cellAt)
		copy(page[cellAt:], "the row")
		want := bytes.Clone(page)
		if copy(page[gapAt:], gap); !wantZeroed {
			want = bytes.Clone(page)
		}
		if zeroed := zeroGap(page); zeroed != wantZeroed || !bytes.Equal(page, want) {
			t.Errorf("gap %q: zeroed is %v, and the page starts %q", gap, zeroed, page[:20])
		}
	}
}
