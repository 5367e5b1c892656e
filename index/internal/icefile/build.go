package icefile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring"
	"github.com/blevesearch/vellum"
	segment "github.com/blugelabs/bluge_segment_api"
	"github.com/blugelabs/ice"
	"github.com/golang/snappy"

	"aforesaid/internal/base/worker"
)

// Build uses up the fields, which must have the same documents, and at least
// one. Bluge needs "_id" first, and the others in order of name.
func Build(fields ...*Field) (segment.Segment, error) {
	w := &writer{docs: len(fields[0].norms)}
	size := 0
	for _, f := range fields {
		size += 6*len(f.postings) + 32*len(f.terms)
	}
	w.out = make([]byte, 0, size)

	var sources []source
	for _, f := range fields {
		sources = append(sources, source{f.name, f.norms, len(f.terms), 8 * len(f.terms), f.eachTerm})
	}
	if err := w.finish(w.storedValues(fields), sources); err != nil {
		return nil, err
	}
	// ice takes the last word as the checksum up to the footer, and finishes it when it writes the file.
	w.out = binary.BigEndian.AppendUint32(w.out, crc32.ChecksumIEEE(w.out[:len(w.out)-footerSize+crc32.Size]))
	return Load(segment.NewDataBytes(w.out))
}

// A source gives a field's terms in order.
type source struct {
	name string
	// norms, by document, need be right only for the term being visited.
	norms []uint32
	// Both are rough: how many terms there are, and the size of their automaton.
	terms, dictionaryBytes int
	eachTerm               func(termVisitor) error
}

// A termVisitor must not keep the slices.
type termVisitor func(term []byte, docs, frequencies []uint32) error

// finish writes all that follows the stored values, but for the checksum.
func (w *writer) finish(storedIndex uint64, fields []source) error {
	var headers []uint64
	for _, f := range fields {
		dictionary, postings, err := w.dictionary(f)
		if err != nil {
			return err
		}
		// The totals are for Bluge's own scorer, which divides by them.
		headers = append(headers, w.numbers(dictionary, uint64(len(f.name))))
		w.out = append(w.out, f.name...)
		w.numbers(uint64(w.docs), uint64(postings))
	}
	fieldIndex := w.addresses(headers...)
	w.addresses(uint64(w.docs), storedIndex, fieldIndex, noDocValues)
	w.out = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(w.out, chunkMode), ice.Version)
	return nil
}

// writer's methods append to out, and return where they began.
type writer struct {
	out []byte
	// flushed counts the bytes that came before out.
	flushed uint64
	// send takes such bytes. It is nil where the whole segment stays in out.
	send func([]byte) error
	docs int

	// These are reused between lists.
	chunks    []byte
	chunkEnds []uint64
	bitmap    []byte
}

func (w *writer) at() uint64 { return w.flushed + uint64(len(w.out)) }

// put is for many bytes, which are not copied if they can be sent.
func (w *writer) put(many []byte) error {
	if w.send == nil {
		w.out = append(w.out, many...)
		return nil
	}
	err := cmp.Or(w.send(w.out), w.send(many)) // Bluge compares it with segment.ErrClosed
	w.flushed, w.out = w.at()+uint64(len(many)), w.out[:0]
	return err
}

func (w *writer) numbers(values ...uint64) uint64 {
	start := w.at()
	w.out = appendNumbers(w.out, values...)
	return start
}

func appendNumbers(to []byte, values ...uint64) []byte {
	for _, value := range values {
		to = binary.AppendUvarint(to, value)
	}
	return to
}

func (w *writer) addresses(values ...uint64) uint64 {
	start := w.at()
	for _, value := range values {
		w.out = binary.BigEndian.AppendUint64(w.out, value)
	}
	return start
}

// storedValues returns the place of the table that leads to each document's.
func (w *writer) storedValues(fields []*Field) uint64 {
	starts := make([]uint64, w.docs)
	var places, values, packed []byte
	for doc := range starts {
		places, values = places[:0], values[:0]
		for number, f := range fields {
			if value := f.stored[doc]; value != nil {
				places = appendNumbers(places, uint64(number), uint64(len(values)), uint64(len(value)))
				values = append(values, value...)
			}
		}
		packed = snappy.Encode(packed[:cap(packed)], values)
		starts[doc] = w.numbers(uint64(len(places)), uint64(len(packed)))
		w.out = append(append(w.out, places...), packed...)
	}
	return w.addresses(starts...)
}

// dictionary writes the field's lists, and returns the place of the automaton that leads to them.
func (w *writer) dictionary(f source) (start uint64, postings int, err error) {
	automaton := bytes.NewBuffer(make([]byte, 0, f.dictionaryBytes))
	// A small table of shared endings stays in the cache, and costs few bytes.
	terms, err := vellum.New(automaton, &vellum.BuilderOpts{Encoder: 1, RegistryTableSize: min(f.terms+1, 512), RegistryMRUSize: 1})
	if err != nil {
		return 0, 0, err
	}
	err = f.eachTerm(func(key []byte, docs, frequencies []uint32) error {
		worker.GiveWay()
		postings += len(docs)
		if norm := f.norms[docs[0]]; len(docs) == 1 && frequencies[0] == 1 && norm > 0 && norm <= loneMask {
			return terms.Insert(key, lonePosting|uint64(norm)<<loneBits|uint64(docs[0]))
		}
		return terms.Insert(key, w.list(docs, frequencies, f.norms))
	})
	if err = cmp.Or(err, terms.Close()); err != nil {
		return 0, 0, err
	}
	start = w.numbers(uint64(automaton.Len()))
	return start, postings, w.put(automaton.Bytes())
}

// list writes a term's frequencies and norms, and returns the place of its documents.
func (w *writer) list(docs, frequencies, norms []uint32) uint64 {
	docsPerChunk := w.docs / (len(docs)/postingsPerChunk + 1)
	w.chunks, w.chunkEnds = w.chunks[:0], w.chunkEnds[:0]
	for next, first := 0, 0; first < w.docs; first += docsPerChunk {
		for ; next < len(docs) && int(docs[next]) < first+docsPerChunk; next++ {
			w.chunks = appendNumbers(w.chunks, uint64(frequencies[next])<<1, uint64(norms[docs[next]]))
		}
		w.chunkEnds = append(w.chunkEnds, uint64(len(w.chunks)))
	}
	chunks := w.numbers(uint64(len(w.chunkEnds)))
	w.numbers(w.chunkEnds...)
	w.out = append(w.out, w.chunks...)

	w.bitmap = appendBitmap(w.bitmap[:0], docs)
	start := w.numbers(chunks, noLocations, uint64(len(w.bitmap)))
	w.out = append(w.out, w.bitmap...)
	return start
}

// appendBitmap writes rising numbers in Roaring's format. Nearly every list fits one
// array, which takes a fraction of the time that the library needs to build a bitmap.
func appendBitmap(to []byte, docs []uint32) []byte {
	const cookieWithoutRuns, mostInArray, firstData = 12346, 4096, 16
	if key := docs[0] >> 16; len(docs) <= mostInArray && docs[len(docs)-1]>>16 == key {
		for _, word := range [...]uint32{cookieWithoutRuns, 1, uint32(len(docs)-1)<<16 | key, firstData} {
			to = binary.LittleEndian.AppendUint32(to, word)
		}
		for _, doc := range docs {
			to = binary.LittleEndian.AppendUint16(to, uint16(doc))
		}
		return to
	}
	whole, _ := roaring.BitmapOf(docs...).ToBytes() // writing to memory cannot fail
	return append(to, whole...)
}
