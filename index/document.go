package index

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	segment "github.com/blugelabs/bluge_segment_api"

	"aforesaid/internal/words"
)

// Doc is one document to index.
type Doc struct {
	Facts
	// Prompt, Reply and Actions are scored together, in falling weight.
	Prompt, Reply, Actions string
	// Output is bulk text. Only a Query that asks for it looks there, and it
	// makes no term of the other fields seem more common.
	Output string
}

// Facts is what a search knows of a document besides its terms. Tables are
// indexed by ID and Session, so both should count up from 1.
type Facts struct {
	ID uint32
	// Session is zero for a document that stands alone.
	Session uint32
	// Previous is the ID of the document before it in its session, or zero.
	Previous uint32
	// Project and Class are for Query.Weigh and Count.
	Project uint32
	Class   uint32
	// Time is in Unix seconds.
	Time int64
}

// maxID keeps an ID, read as the bits of a norm, an ordinary number.
const maxID = 1 << 30

const (
	idField     = "_id"
	textField   = "text"
	outputField = "output"
	markField   = "mark"
)

// everyDoc is a term of every document, by which load finds them.
var everyDoc = []byte("*")

// The parts of the text field.
const (
	promptPart = iota
	replyPart
	actionsPart
	parts
)

// A posting's frequency holds a count for each part, so that one list serves
// BM25F. Scores saturate well before a count does.
const (
	countBits = 5
	countMax  = 1<<countBits - 1
)

type idTerm uint32

func (idTerm) Field() string   { return idField }
func (id idTerm) Term() []byte { return binary.BigEndian.AppendUint32(nil, uint32(id)) }

// document, field and term feed Bluge directly: its own types allocate
// several objects for every token.
type document struct {
	record record
	fields []field
}

func (d *document) Analyze() {}
func (d *document) EachField(visit segment.VisitField) {
	for i := range d.fields {
		visit(&d.fields[i])
	}
}

type field struct {
	name   string
	id     uint32
	terms  []term
	stored []byte
}

func (f *field) Name() string         { return f.name }
func (f *field) Length() int          { return int(f.id) } // becomes the norm
func (f *field) Value() []byte        { return f.stored }
func (f *field) Index() bool          { return true }
func (f *field) Store() bool          { return f.stored != nil }
func (f *field) IndexDocValues() bool { return false }
func (f *field) EachTerm(visit segment.VisitTerm) {
	for i := range f.terms {
		visit(&f.terms[i])
	}
}

type term struct {
	text   string
	counts int
}

// Term does not copy: Bluge only reads the bytes.
func (t *term) Term() []byte                       { return unsafe.Slice(unsafe.StringData(t.text), len(t.text)) }
func (t *term) Frequency() int                     { return t.counts }
func (t *term) EachLocation(segment.VisitLocation) {}

func identity(id uint32, stored []byte) field {
	// The norm is one more than the ID because Bluge treats zero as absent.
	return field{name: idField, id: id + 1, stored: stored,
		terms: []term{{string(idTerm(id).Term()), 1}, {string(everyDoc), 1}}}
}

func markDocument(mark string) *document {
	return &document{fields: []field{identity(0, nil), {name: markField, stored: []byte(mark)}}}
}

// analyseAll shares a large batch between two cores, since the rest of indexing has only one.
func analyseAll(docs []Doc) []*document {
	const worthSharing = 100
	analysed := make([]*document, len(docs))
	var next atomic.Int64
	work := func() {
		for c := newCounter(); ; {
			at := int(next.Add(1)) - 1
			if at >= len(docs) {
				return
			}
			analysed[at] = c.analyse(docs[at])
		}
	}
	var helper sync.WaitGroup
	defer helper.Wait()
	if len(docs) >= worthSharing {
		helper.Go(work)
	}
	work()
	return analysed
}

// counter counts a field's terms, reusing its memory between documents.
type counter struct {
	position map[string]int
	terms    []term
}

func newCounter() *counter { return &counter{position: map[string]int{}} }

func (c *counter) analyse(doc Doc) *document {
	last := cmp.Or(doc.Reply, doc.Prompt)
	r := record{Facts: doc.Facts, asks: strings.ContainsAny(last[max(0, len(last)-200):], "?？")}
	for part, text := range [parts]string{doc.Prompt, doc.Reply, doc.Actions} {
		r.length[part] = uint16(min(c.add(text, part), math.MaxUint16))
	}
	text := field{name: textField, id: doc.ID, terms: c.take()}
	c.add(doc.Output, 0)
	output := field{name: outputField, id: doc.ID, terms: c.take()}
	return &document{record: r, fields: []field{identity(doc.ID, r.encode()), text, output}}
}

func (c *counter) add(text string, part int) (length int) {
	shift := part * countBits
	words.Each(text, func(token words.Token) {
		length++
		at, seen := c.position[token.Term]
		if !seen {
			at = len(c.terms)
			c.position[token.Term] = at
			c.terms = append(c.terms, term{text: token.Term})
		}
		if c.terms[at].counts>>shift&countMax < countMax {
			c.terms[at].counts += 1 << shift
		}
	})
	return length
}

func (c *counter) take() []term {
	terms := append([]term(nil), c.terms...)
	c.terms = c.terms[:0]
	if len(terms) > 4096 { // clearing costs as much as the largest the map has been
		c.position = map[string]int{}
	} else {
		clear(c.position)
	}
	return terms
}
