package words

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func wantSameTerms(t *testing.T, l *Lexicon, text string) {
	t.Helper()
	var got, want []string
	for _, number := range l.AppendTerms(nil, text) {
		got = append(got, string(l.Term(number)))
	}
	Each(text, func(token Token) { want = append(want, token.Term) })
	if !slices.Equal(got, want) {
		t.Fatalf("%q gives %q, want %q", text, got, want)
	}
}

func TestALexiconGivesTheTermsThatEachDoes(t *testing.T) {
	pieces := []string{
		"running", "Running", "ran", "the", "HTTP", "Request", "é", "ﬃ", "数据", "库", "7", "s", "t", " ", " ", " ", "_", ".", "-", "'", "::", "++", "\xff",
		strings.Repeat("ffi", 25), strings.Repeat("Ⅷ", 25), strings.Repeat("viii", 25),
	}
	random, lexicon := rand.New(rand.NewPCG(1, 0)), BorrowLexicon()
	for range 5000 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		wantSameTerms(t, lexicon, text)
	}
}

func FuzzLexicon(f *testing.F) {
	f.Add("parseHTTPRequests didn't parse 数据库")
	f.Fuzz(func(t *testing.T, text string) { wantSameTerms(t, BorrowLexicon(), text) })
}
