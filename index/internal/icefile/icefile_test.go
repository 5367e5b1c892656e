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
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring"
	segment "github.com/blugelabs/bluge_segment_api"

	"aforesaid/internal/text/words"
)

var names = []string{"_id", "empty", "text"}

// contents has the document, frequency and norm of each posting, by field and
// term, and each stored value, by field and document.
type contents struct {
	postings map[string][][3]uint32
	stored   map[string]string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(s segment.Segment) contents {
	c := contents{map[string][][3]uint32{}, map[string]string{}}
	for _, name := range names {
		dictionary := must(s.Dictionary(name))
		terms := dictionary.Iterator(nil, nil, nil)
		for entry := must(terms.Next()); entry != nil; entry = must(terms.Next()) {
			key := name + " " + entry.Term()
			list := must(must(dictionary.PostingsList([]byte(entry.Term()), nil, nil)).Iterator(true, true, false, nil))
			for p := must(list.Next()); p != nil; p = must(list.Next()) {
				c.postings[key] = append(c.postings[key], [3]uint32{uint32(p.Number()), uint32(p.Frequency()), math.Float32bits(float32(p.Norm()))})
			}
		}
	}
	for doc := range s.Count() {
		must(0, s.VisitStoredFields(doc, func(name string, value []byte) bool {
			c.stored[fmt.Sprint(name, doc)] = string(value)
			return true
		}))
	}
	return c
}

// build adds its documents to want, numbered from first.
func build(random *rand.Rand, first, docs int, want contents) segment.Segment {
	lexicon := words.BorrowLexicon()
	id, empty, text := NewField(names[0], lexicon.Term, 0), NewField(names[1], lexicon.Term, 0), NewField(names[2], lexicon.Term, docs)
	for doc := first; doc < first+docs; doc++ {
		norm, value := uint32(1+random.IntN(1<<random.IntN(31))), fmt.Sprint("value ", doc)
		id.Begin(norm, []byte(value))
		empty.Begin(0, nil)
		text.Begin(norm, nil)
		want.stored[fmt.Sprint("_id", doc)] = value
		*id.Frequency(lexicon.Number("*"))++
		want.postings["_id *"] = append(want.postings["_id *"], [3]uint32{uint32(doc), 1, norm})
		counts := map[string]uint32{}
		for range random.IntN(4) {
			word := fmt.Sprint("池\x00", random.IntN(1<<random.IntN(20)))
			if doc%5000 < 1500 && random.IntN(2) == 0 { // which leaves chunks empty
				word = "clustered"
			}
			step := uint32(1) << (5 * random.IntN(3))
			counts[word] += step
			*text.Frequency(lexicon.Number(word)) += step
		}
		for word, count := range counts {
			want.postings["text "+word] = append(want.postings["text "+word], [3]uint32{uint32(doc), count, norm})
		}
	}
	return must(Build(id, empty, text))
}

// wantLists checks our own reader, with some documents deleted.
func wantLists(t *testing.T, s segment.Segment, want contents, random *rand.Rand) {
	t.Helper()
	deleted := roaring.New()
	for range s.Count() / 10 {
		deleted.Add(uint32(random.Uint64N(s.Count())))
	}
	fields := map[string]*Terms{}
	for _, name := range append(names, "absent") {
		if fields[name] = must(OpenTerms(s, name, deleted)); must(fields[name].Find([]byte("absent"))).Len != 0 {
			t.Errorf("%s has a term that was never added", name)
		}
	}
	for key, postings := range want.postings {
		var got, live [][2]uint32
		for _, p := range postings {
			if !deleted.Contains(p[0]) {
				live = append(live, [2]uint32{p[2], p[1]})
			}
		}
		name, term, _ := strings.Cut(key, " ")
		list := must(fields[name].Find([]byte(term)))
		for norm, frequency := range list.All() {
			got = append(got, [2]uint32{norm, frequency})
		}
		if list.Len != len(live) || !slices.Equal(got, live) {
			t.Fatalf("%q of %d documents: %d postings %v, want %v", key, s.Count(), list.Len, got, live)
		}
	}
}

func TestBlugeReadsWritesAndMergesWhatWasBuilt(t *testing.T) {
	// The sizes cross those at which chunks and bitmaps change their form.
	for _, docs := range []int{1, 2, 1023, 1024, 2049, 4096, 4097, 66_000} {
		random := rand.New(rand.NewPCG(uint64(docs), 0))
		want := contents{map[string][][3]uint32{}, map[string]string{}}
		built := build(random, 0, docs, want)

		var file bytes.Buffer
		must(built.WriteTo(&file, nil))
		body, checksum := file.Bytes()[:file.Len()-4], file.Bytes()[file.Len()-4:]
		if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(checksum) {
			t.Errorf("%d documents: the checksum is wrong", docs)
		}
		loaded := must(Load(segment.NewDataBytes(file.Bytes())))
		if !reflect.DeepEqual(read(loaded), want) {
			t.Errorf("%d documents read back otherwise", docs)
		}
		wantLists(t, built, want, random)

		var merged bytes.Buffer
		both := []segment.Segment{loaded, build(random, docs, 50, want)}
		must(Merge(both, make([]*roaring.Bitmap, 2), 1<<16).WriteTo(&merged, nil))
		whole := must(Load(segment.NewDataBytes(merged.Bytes())))
		if !reflect.DeepEqual(read(whole), want) {
			t.Errorf("%d documents read back otherwise after a merge", docs)
		}
		wantLists(t, whole, want, random)
	}
}
