package index

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestChunksScoreAsOneDocument(t *testing.T) {
	facts := Facts{ID: 2, Session: 1, Previous: 1}
	whole := Doc{Facts: facts, Prompt: "migrate the ledger"}
	var chunks []Doc
	for place := range uint32(50) {
		chunk := Doc{Facts: facts, Chunk: place + 1, Reply: fmt.Sprintf("table step%d\n", place), Actions: "make ledger\n", Output: fmt.Sprintf("row%d built\n", place%7)}
		whole.Reply, whole.Actions, whole.Output = whole.Reply+chunk.Reply, whole.Actions+chunk.Actions, whole.Output+chunk.Output
		chunks = append(chunks, chunk)
	}
	chunks[0].Prompt = whole.Prompt
	others := []Doc{prompt(1, "the ledger table is slow"), prompt(3, "make a table"), prompt(4, "nothing of the kind")}

	one, dir := open(t, t.TempDir()), t.TempDir()
	must(t, one.Apply(append(others, whole), nil, "m"))
	cut, err := Open(dir)
	must(t, err)
	must(t, cut.Apply(append(others, Doc{Facts: facts, Prompt: "before it was long"}), nil, "m"))
	must(t, cut.Apply([]Doc{{Facts: facts, Chunk: 50, Reply: "an early draft"}}, nil, "m"))
	for some := range slices.Chunk(chunks, 7) {
		must(t, cut.Apply(some, nil, "m"))
	}
	must(t, cut.Close())
	cut = open(t, dir)

	for text := range strings.SplitSeq("ledger,make table step12,row3 built,migrate slow,long draft", ",") {
		q := Query{Terms: Terms(text), Limit: 10, Output: true, Holders: true}
		want, err := one.Search(q)
		must(t, err)
		got, err := cut.Search(q)
		must(t, err)
		same := slices.EqualFunc(got.Hits, want.Hits, func(a, b Hit) bool { return a.Facts == b.Facts && math.Abs(a.Score-b.Score) < 1e-6 })
		if !same || got.Docs != want.Docs || !slices.Equal(got.Found, want.Found) || !slices.Equal(got.Admitted, want.Admitted) {
			t.Errorf("%q gives %+v in chunks, and %+v whole", text, got, want)
		}
		if best := got.BestChunk[2]; strings.Contains(text, "step12") && best != 13 {
			t.Errorf("the best chunk for %q is %d", text, best)
		}
	}
	must(t, cut.Apply(nil, []uint32{2}, "m"))
	if result, err := cut.Search(Query{Terms: Terms("step12"), Limit: 1}); err != nil || result.Found[0] != 0 || result.Docs != 3 {
		t.Errorf("a deleted document leaves %+v, %v", result, err)
	}
}
