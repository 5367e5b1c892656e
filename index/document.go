package index

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	bluge "github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"
	"github.com/blugelabs/ice"

	"aforesaid/index/internal/icefile"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/text/words"
)

// Doc is one document to index.
type Doc struct {
	Facts
	// Prompt, Reply and Actions are scored together, in falling weight.
	Prompt, Reply, Actions string
	// Output is bulk text. Only a Query that asks for it looks there, and it
	// makes no term of the other fields seem more common.
	Output string
	// Chunk, if not zero, makes this one chunk of a long document, counting from 1. Each can be
	// replaced alone, and a search scores them as one document. All must have the same Facts.
	Chunk uint32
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
const everyDoc = "*"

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

// prebuilt takes a whole segment through Bluge's batch, as if it were one document.
type prebuilt struct{ segment segment.Segment }

func (prebuilt) Analyze()                     {}
func (prebuilt) EachField(segment.VisitField) {}

// prebuiltSegments is Bluge's own format, with our builder and merger in place of its own.
var prebuiltSegments = &bluge.SegmentPlugin{
	Type: ice.Type, Version: ice.Version, Load: icefile.Load, Merge: icefile.Merge,
	New: func(docs []segment.Document, _ func(string, int) float32) (segment.Segment, uint64, error) {
		built := docs[0].(prebuilt).segment
		return built, uint64(built.Size()), nil
	},
}

// analyse makes a segment of docs, and of one more that has ID zero and holds the mark.
//
// Every posting carries a norm. Ours is the document's ID, so scoring needs no
// table of Bluge's document numbers, which change with merges.
func analyse(docs []Doc, mark string) (prebuilt, []record, error) {
	lexicon := words.BorrowLexicon()
	defer lexicon.GiveBack()
	const bytesPerPosting = 7 // a little under what is usual, so that the lists seldom grow
	var textBytes, outputBytes int
	for _, doc := range docs {
		textBytes += len(doc.Prompt) + len(doc.Reply) + len(doc.Actions)
		outputBytes += len(doc.Output)
	}
	idTerms := new(words.Lexicon) // they never recur
	ids, marks := icefile.NewField(idField, idTerms.Term, 2*len(docs)), icefile.NewField(markField, lexicon.Term, 0)
	output := icefile.NewField(outputField, lexicon.Term, outputBytes/bytesPerPosting)
	text := icefile.NewField(textField, lexicon.Term, textBytes/bytesPerPosting)
	var terms []int32
	add := func(doc Doc, mark []byte) record {
		last := cmp.Or(doc.Reply, doc.Prompt)
		r := record{Facts: doc.Facts, chunk: doc.Chunk, endsInQuestion: strings.ContainsAny(last[max(0, len(last)-200):], "?？")}
		text.Begin(doc.ID, nil)
		for part, said := range [parts]string{doc.Prompt, doc.Reply, doc.Actions} {
			terms = lexicon.AppendTerms(terms[:0], said)
			countTerms(text, terms, part, doc.Chunk)
			r.length[part] = uint16(min(len(terms), math.MaxUint16))
		}
		output.Begin(doc.ID, nil)
		terms = lexicon.AppendTerms(terms[:0], doc.Output)
		countTerms(output, terms, 0, doc.Chunk)
		marks.Begin(0, mark)
		var stored []byte
		if mark == nil {
			stored = r.encode()
		}
		ids.Begin(doc.ID+1, stored) // Bluge treats a norm of zero as absent
		names := [][]byte{[]byte(everyDoc), idTerm(doc.ID).Term()}
		if doc.Chunk != 0 {
			names = append(names[:1], chunkTerm{doc.ID, 0}.Term(), chunkTerm{doc.ID, doc.Chunk}.Term())
		}
		for _, name := range names {
			*ids.Frequency(idTerms.Number(string(name)))++
		}
		return r
	}
	records := make([]record, len(docs))
	for i, doc := range docs {
		worker.GiveWay()
		records[i] = add(doc, nil)
	}
	add(Doc{}, []byte(mark))
	built, err := icefile.Build(ids, marks, output, text)
	return prebuilt{built}, records, err
}

func countTerms(field *icefile.Field, terms []int32, part int, chunk uint32) {
	shift, place := part*countBits, min(chunk, lastPlace)<<placeShift
	for _, term := range terms {
		if counts := field.Frequency(term); *counts>>shift&countMax < countMax {
			*counts = (*counts + 1<<shift) | place
		}
	}
}
