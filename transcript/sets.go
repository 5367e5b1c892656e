package transcript

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// recent holds the digests of the last few ids added to it.
type recent []byte

const recentLen, digestLen = 32, 8

func (r *recent) add(id string) {
	*r = lastN(binary.BigEndian.AppendUint64(*r, digest(id)), recentLen*digestLen)
}

func (r *recent) has(id string) bool {
	if len(*r) == 0 {
		return false
	}
	want := digest(id)
	for sum := range slices.Chunk(*r, digestLen) {
		if len(sum) == digestLen && binary.BigEndian.Uint64(sum) == want {
			return true
		}
	}
	return false
}

// repeats notes id, and reports whether it was there already. An empty id never is.
func (r *recent) repeats(id string) bool {
	if id == "" {
		return false
	}
	seen := r.has(id)
	if !seen {
		r.add(id)
	}
	return seen
}

// A bloomFilter is a set of ids. It never forgets one, and after hundreds it
// begins to report a few that it was not given.
type bloomFilter []byte

const bloomLen = 512

// add notes id, and reports whether it may have been added before.
func (s *bloomFilter) add(id string) (known bool) {
	if len(*s) != bloomLen {
		*s = make(bloomFilter, bloomLen)
	}
	known = true
	sum := digest(id)
	for range 4 {
		cell, bit := &(*s)[sum/8%bloomLen], byte(1)<<(sum%8)
		known = known && *cell&bit != 0
		*cell |= bit
		sum >>= 16
	}
	return known
}

func lastN[T any](list []T, n int) []T {
	return list[max(0, len(list)-n):]
}

// shortDigests holds the digests of the last few ids added to it.
type shortDigests []byte

func (s *shortDigests) add(id string) {
	const kept = 6
	*s = lastN(binary.BigEndian.AppendUint32(slices.Clip(*s), uint32(digest(id))), kept*4)
}

func (s shortDigests) has(id string) bool {
	want := binary.BigEndian.AppendUint32(nil, uint32(digest(id)))
	for sum := range slices.Chunk(s, len(want)) {
		if bytes.Equal(sum, want) {
			return true
		}
	}
	return false
}
