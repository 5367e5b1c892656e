package index

import "encoding/binary"

// record is a document's facts and the lengths of its parts, in terms.
type record struct {
	Facts
	length         [parts]uint16
	endsInQuestion bool
	next           uint32 // derived from Previous; not stored
	chunk          uint32 // zero in the record of a whole document
}

const recordSize = 6*4 + 8 + parts*2 + 1

func (r record) encode() []byte {
	out := make([]byte, 0, recordSize)
	for _, n := range [...]uint32{r.ID, r.Session, r.Previous, r.Project, r.Class, r.chunk} {
		out = binary.LittleEndian.AppendUint32(out, n)
	}
	out = binary.LittleEndian.AppendUint64(out, uint64(r.Time))
	for _, n := range r.length {
		out = binary.LittleEndian.AppendUint16(out, n)
	}
	if r.endsInQuestion {
		return append(out, 1)
	}
	return append(out, 0)
}

func decodeRecord(in []byte) (r record) {
	for _, n := range [...]*uint32{&r.ID, &r.Session, &r.Previous, &r.Project, &r.Class, &r.chunk} {
		*n = binary.LittleEndian.Uint32(in)
		in = in[4:]
	}
	r.Time = int64(binary.LittleEndian.Uint64(in))
	in = in[8:]
	for part := range r.length {
		r.length[part] = binary.LittleEndian.Uint16(in[2*part:])
	}
	r.endsInQuestion = in[2*parts] == 1
	return r
}

const pageSize = 1 << 10

// catalog holds every record, and the totals that BM25 needs. Bluge's own are
// wrong after a merge.
type catalog struct {
	// pages has the records by ID; an absent one has ID zero. One slice would be in memory twice as it grows.
	pages []*[pageSize]record
	// chunks has the records of each chunked document, by place.
	chunks map[uint32][]record
	// projects has the low byte of each record's project. Unlike the records, it fits in a core's cache.
	projects    []byte
	docs        int
	projectDocs map[uint32]int
	// Totals of each part, over the documents that have it.
	partTerms, partDocs [parts]int

	sessionTerms []int32 // by session
	sessions     int
}

func grown[T any](table []T, index uint32) []T {
	if missing := int(index) + 1 - len(table); missing > 0 {
		return append(table, make([]T, missing)...)
	}
	return table
}

func (c *catalog) put(r record) {
	if r.chunk == 0 {
		delete(c.chunks, r.ID)
	} else {
		r = c.putChunk(r)
	}
	c.clear(r.ID)
	for c.places() <= max(r.ID, r.Previous) {
		c.pages = append(c.pages, new([pageSize]record))
	}
	c.sessionTerms = grown(c.sessionTerms, r.Session)
	r.next = c.at(r.ID).next
	*c.at(r.ID) = r
	c.projects = grown(c.projects, r.ID)
	c.projects[r.ID] = byte(r.Project)
	if r.Previous != 0 {
		c.at(r.Previous).next = r.ID
	}
	c.count(r, 1)
}

func (c *catalog) remove(id uint32) {
	delete(c.chunks, id)
	c.clear(id)
}

func (c *catalog) clear(id uint32) {
	if r := c.find(id); r != nil {
		c.count(*r, -1)
		*r = record{next: r.next}
	}
}

func (c *catalog) count(r record, sign int) {
	if c.projectDocs == nil {
		c.projectDocs = map[uint32]int{}
	}
	c.docs += sign
	c.projectDocs[r.Project] += sign
	session := &c.sessionTerms[r.Session]
	if *session == 0 {
		c.sessions++
	}
	*session += int32(sign) // so that an empty document keeps its session counted
	for part, length := range r.length {
		if length > 0 {
			c.partTerms[part] += sign * int(length)
			c.partDocs[part] += sign
			*session += int32(sign * int(length))
		}
	}
	if *session == 0 {
		c.sessions--
	}
}

// terms is the total of sessionTerms.
func (c *catalog) terms() int {
	return c.docs + c.partTerms[promptPart] + c.partTerms[replyPart] + c.partTerms[actionsPart]
}

func (c *catalog) find(id uint32) *record {
	if id >= c.places() || c.at(id).ID == 0 {
		return nil
	}
	return c.at(id)
}

// places is the first ID for which there is no room.
func (c *catalog) places() uint32 { return uint32(len(c.pages)) * pageSize }

func (c *catalog) at(id uint32) *record { return &c.pages[id/pageSize][id%pageSize] }
