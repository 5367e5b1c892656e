package icefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring"
	segment "github.com/blugelabs/bluge_segment_api"
	"github.com/blugelabs/ice"

	"aforesaid/internal/text/words"
)

// A testDoc has one testField for each of names. Both are what ice builds from.
type testDoc []testField

func (testDoc) Analyze() {}

func (d testDoc) EachField(visit segment.VisitField) {
	for _, field := range d {
		visit(field)
	}
}

type testField struct {
	name   string
	norm   uint32
	stored []byte
	terms  []testTerm // a term may come again
}

func (f testField) Name() string         { return f.name }
func (f testField) Length() int          { return int(f.norm) } // from which buildWithIce takes the norm
func (f testField) Value() []byte        { return f.stored }
func (f testField) Index() bool          { return true }
func (f testField) Store() bool          { return f.stored != nil }
func (f testField) IndexDocValues() bool { return false }

func (f testField) EachTerm(visit segment.VisitTerm) {
	for _, term := range f.terms {
		visit(term)
	}
}

type testTerm struct {
	text      string
	frequency uint32
}

func (t testTerm) Term() []byte                     { return []byte(t.text) }
func (t testTerm) Frequency() int                   { return int(t.frequency) }
func (testTerm) EachLocation(segment.VisitLocation) {}

// randomDocs mixes terms that most documents have with terms that only one has,
// and numbers of every length. The terms of text are added to every field.
func randomDocs(random *rand.Rand, count int, text []byte) []testDoc {
	upTo := func(bits int) uint32 { return random.Uint32N(1 << random.IntN(bits+1)) }
	extra := bytes.Fields(text)
	docs := make([]testDoc, count)
	for i := range docs {
		for _, name := range names {
			field := testField{name: name, norm: upTo(30)}
			if random.IntN(3) == 0 {
				field.stored = bytes.Repeat([]byte{byte(random.Uint32()), 0xff}, int(upTo(7)))
			}
			for range random.IntN(5) {
				term := testTerm{fmt.Sprint("é\x00", upTo(random.IntN(16))), 1 + upTo(random.IntN(15))}
				if len(extra) > 0 && random.IntN(2) == 0 {
					term.text = string(extra[random.IntN(len(extra))])
				}
				field.terms = append(field.terms, term)
			}
			docs[i] = append(docs[i], field)
		}
	}
	return docs
}

func buildWithIce(docs []testDoc) segment.Segment {
	var all []segment.Document
	for _, doc := range docs {
		all = append(all, doc)
	}
	built, _, err := ice.New(all, func(_ string, length int) float32 { return math.Float32frombits(uint32(length)) })
	return must(built, err)
}

func buildWithOurs(docs []testDoc) segment.Segment {
	var fields []*Field
	lexicon := words.BorrowLexicon()
	for i, name := range names {
		field := NewField(name, lexicon.Term, 0)
		for _, doc := range docs {
			field.Begin(doc[i].norm, doc[i].stored)
			for _, term := range doc[i].terms {
				*field.Frequency(lexicon.Number(term.text)) += term.frequency
			}
		}
		fields = append(fields, field)
	}
	return must(Build(fields...))
}

// reload takes a segment, or a merge, through its file.
func reload(write func(file *bytes.Buffer)) segment.Segment {
	var file bytes.Buffer
	write(&file)
	if end := file.Len() - crc32.Size; crc32.ChecksumIEEE(file.Bytes()[:end]) != binary.BigEndian.Uint32(file.Bytes()[end:]) {
		panic("the file fails its checksum")
	}
	return must(Load(segment.NewDataBytes(file.Bytes())))
}

// compareWithIce builds the same documents both ways. ice must read the same from
// both segments, and our reader must read from both what ice does, also after a merge or a copy.
func compareWithIce(t *testing.T, seed uint64, count uint16, text []byte) {
	random := rand.New(rand.NewPCG(seed, 0))
	docs := randomDocs(random, 1+int(count)%3000, text)
	ours := reload(func(file *bytes.Buffer) { must(buildWithOurs(docs).WriteTo(file, nil)) })
	theirs := reload(func(file *bytes.Buffer) { must(buildWithIce(docs).WriteTo(file, nil)) })
	compare := func(stage string, ours, theirs segment.Segment) {
		want := read(theirs)
		if ours.Count() != theirs.Count() || !reflect.DeepEqual(ours.Fields(), theirs.Fields()) || !reflect.DeepEqual(read(ours), want) {
			t.Fatalf("%d documents, %s: our segment differs from ice's", len(docs), stage)
		}
		wantLists(t, ours, want, random)
		wantLists(t, theirs, want, random)
	}
	compare("as built", ours, theirs)

	dropped := []*roaring.Bitmap{roaring.BitmapOf(random.Uint32N(uint32(len(docs)))), nil}
	more := randomDocs(random, 1+random.IntN(50), text)
	all := slices.Concat(slices.Delete(slices.Clone(docs), int(dropped[0].Minimum()), int(dropped[0].Minimum())+1), more)
	compare("merged", reload(func(file *bytes.Buffer) {
		must(Merge([]segment.Segment{ours, buildWithOurs(more)}, dropped, 0).WriteTo(file, nil))
	}), reload(func(file *bytes.Buffer) { must(buildWithIce(all).WriteTo(file, nil)) }))

	without := roaring.New()
	for range random.IntN(len(docs)) {
		without.Add(random.Uint32N(uint32(len(docs))))
	}
	var rest []testDoc
	for i, doc := range docs {
		if !without.Contains(uint32(i)) {
			rest = append(rest, doc)
		}
	}
	want := reload(func(file *bytes.Buffer) { must(buildWithIce(rest).WriteTo(file, nil)) })
	for _, s := range []segment.Segment{ours, theirs} {
		compare("copied", reload(func(file *bytes.Buffer) {
			must(Merge([]segment.Segment{s}, []*roaring.Bitmap{without}, 0).WriteTo(file, nil))
		}), want)
	}
}

func TestRandomDocumentsComeOutAsWithIce(t *testing.T) {
	for seed := range uint64(30) {
		// The largest have lists of more than one chunk.
		count := []uint16{0, 1, 7, 40, 300}[seed%5]
		if seed < 2 {
			count = 2999
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { compareWithIce(t, seed, count, nil) })
	}
}

func FuzzDocumentsComeOutAsWithIce(f *testing.F) {
	f.Add(uint64(1), uint16(20), []byte("a ab abc \xff\xfe 池"))
	f.Fuzz(compareWithIce)
}

func TestALargeMergeIsWhatIceWouldWrite(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	docs := randomDocs(random, 40_000, nil)
	for _, doc := range docs {
		for i := range doc {
			doc[i].norm++ // ice's merge loses a lone posting whose norm is zero
		}
	}
	var ours, theirs []segment.Segment
	for some := range slices.Chunk(docs, 15_000) {
		built := buildWithOurs(some)
		ours, theirs = append(ours, built), append(theirs, built.(file).Segment)
	}
	without := []*roaring.Bitmap{roaring.BitmapOf(0, 7, 14_999), nil, roaring.New()}
	without[2].AddRange(2000, 5000)
	ourMerge, theirMerge := Merge(ours, without, 0), ice.Merge(theirs, without, 1<<16)
	got := reload(func(file *bytes.Buffer) {
		if size := must(ourMerge.WriteTo(file, nil)); size != int64(file.Len()) || size < flushAt*3/2 {
			t.Errorf("it reports %d bytes of %d, which should be enough to flush", size, file.Len())
		}
	})
	want := reload(func(file *bytes.Buffer) { must(theirMerge.WriteTo(file, nil)) })
	if !reflect.DeepEqual(read(got), read(want)) || !reflect.DeepEqual(ourMerge.DocumentNumbers(), theirMerge.DocumentNumbers()) {
		t.Error("our merge differs from ice's")
	}
}
