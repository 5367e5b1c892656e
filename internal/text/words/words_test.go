package words

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func terms(text string) string {
	var found []string
	Each(text, func(token Token) { found = append(found, token.Term) })
	return strings.Join(found, " ")
}

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"The tests were running, and I wrote them": "test run write",
		"os.ReadFile":                 "os read file readfil os.readfile",
		"max_retry_count":             "max retri count maxretrycount",
		"maxRetryCount":               "max retri count maxretrycount",
		"parseHTTPRequest URLs":       "pars http request parsehttprequest url",
		"C++ and C# or c":             "c++ c# c",
		"sha256 v1.2.3.":              "sha256 v1 2 3 v1.2.3",
		"a:b std::vector":             "b a:b std vector std::vector",
		"--dry-run":                   "dri run dryrun",
		"don't touch the ledger’s id": "touch ledger id",
		"Währung WA\u0308HRUNG":       "wahrung wahrung",
		"修复了连接池的retryLimit问题":         "修复 复了 了连 连接 接池 池的 retri limit retrylimit 问题",
		"store 円 💴":                   "store 円",
		"before\xffafterwards":        "afterward",
		strings.Repeat("x", 200):      "",
	} {
		if got := terms(text); got != want {
			t.Errorf("terms of %q = %q, want %q", text, got, want)
		}
	}
}

func FuzzEach(f *testing.F) {
	f.Add("os.ReadFile don’t c++ 连接池 a__b::C\xff")
	f.Fuzz(func(t *testing.T, text string) {
		Each(text, func(token Token) {
			if token.Term == "" || !utf8.ValidString(token.Term) || !utf8.ValidString(text[token.Start:token.End]) {
				t.Fatalf("bad token %+v", token)
			}
		})
	})
}

func TestAFinderFindsWhatEachGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	endings := strings.Fields("s es ies ied ed eed ing ying ly y bility ational fulness ization e ogi alli")
	names := slices.Concat(slices.Sorted(maps.Keys(irregular)), strings.Fields("dying skies Queues maxRetries os.ReadFile Währung 连接池 sha256 c++"))
	for range 20_000 {
		word := make([]byte, 1+random.IntN(4))
		for i := range word {
			word[i] = "abdeilnorsty"[random.IntN(12)]
		}
		names = append(names, string(word)+endings[random.IntN(len(endings))])
	}
	for _, name := range names {
		text := "the other " + name + " went running"
		want := Tokens(text)
		for at, wanted := range want {
			var finder Finder
			var got []Token
			finder.Add(wanted.Term)
			finder.Each(text, func(token Token) { got = append(got, token) })
			if len(got) != len(want) || got[at] != wanted {
				t.Fatalf("looking for %q in %q gives %v, want %v", wanted.Term, text, got, want)
			}
		}
	}
}
