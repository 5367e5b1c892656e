package bert

import (
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv/tinybert"
)

func spell(t *testing.T, options tokenizerOptions, encode func(*Tokenizer) Input) string {
	t.Helper()
	vocabulary := tinybert.Vocabulary()
	tokenizer, err := newTokenizer(strings.Join(vocabulary, "\n"), options)
	if err != nil {
		t.Fatal(err)
	}
	var pieces []string
	for _, id := range encode(tokenizer).IDs {
		pieces = append(pieces, vocabulary[id])
	}
	return strings.Join(pieces, " ")
}

var uncased = tokenizerOptions{Lower: true, SplitHan: true}

func TestPieces(t *testing.T) {
	for text, want := range map[string]string{
		"Users logging, LOGIN.":    "user ##s log ##ging , login .",
		"Café cafe\u0301":          "cafe cafe",
		"a数b据":                     "a 数 b [UNK]",
		"lo\x00\u200b\xffg\u00a0a": "log a",
		"log🚀 $1":                  "[UNK] $ 1",
		"a[SEP]b [cls]":            "a [SEP] b [ c ##l ##s ]",
		"a b c d e f g h login":    "a b c d e f g h",
		strings.Repeat("a", 100):   "a" + strings.Repeat(" ##a", 7),
		strings.Repeat("a", 101):   "[UNK]",
		strings.Repeat("é", 9000):  "[UNK]",
	} {
		if got := spell(t, uncased, func(t *Tokenizer) Input { return t.Encode(text, 10) }); got != "[CLS] "+want+" [SEP]" {
			t.Errorf("%.30q: got %s, want %s", text, got, want)
		}
	}
	if got := spell(t, tokenizerOptions{}, func(t *Tokenizer) Input { return t.Encode("Log café log", 10) }); got != "[CLS] [UNK] [UNK] log [SEP]" {
		t.Errorf("a cased model got %s", got)
	}
}

func TestTheLongerOfAPairIsCutFirst(t *testing.T) {
	for _, c := range [][3]string{
		{"a", "1 2", "a [SEP] 1 2"},
		{"a", "1 2 3 4 5 6 7", "a [SEP] 1 2 3 4"},
		{"a b c d e f g", "1", "a b c d [SEP] 1"},
		{"a b c d", "1 2 3", "a b c [SEP] 1 2"},
		{"a b c", "1 2 3", "a b [SEP] 1 2 3"},
	} {
		if got := spell(t, uncased, func(t *Tokenizer) Input { return t.EncodePair(c[0], c[1], 8) }); got != "[CLS] "+c[2]+" [SEP]" {
			t.Errorf("got %s, want %s", got, c[2])
		}
	}
}

func FuzzTokenizer(f *testing.F) {
	f.Add(strings.Join(tinybert.Vocabulary(), "\n"), "Users' café [SEP]数\xff", "log\x00ging 한", uint8(7))
	f.Add("[UNK]\n[CLS]\n[SEP]\n\n##\na\n##a", "aaa ##", "[", uint8(0))
	f.Fuzz(func(t *testing.T, vocabulary, first, second string, limit uint8) {
		tokenizer, err := newTokenizer(vocabulary, uncased)
		if err != nil {
			return
		}
		whole, start := tokenizer.Encode(first, 1<<30).IDs, tokenizer.Encode(first, int(limit)).IDs
		if n := min(len(whole), max(int(limit), 2)); len(start) != n || !slices.Equal(start[:n-1], whole[:n-1]) {
			t.Errorf("%v is not the start of %v", start, whole)
		}
		pair := tokenizer.EncodePair(first, second, int(limit))
		if len(pair.IDs) > max(int(limit), 3) || pair.IDs[pair.Second-1] != tokenizer.sep || int(slices.Max(pair.IDs)) >= tokenizer.size {
			t.Errorf("with a limit of %d: %v", limit, pair)
		}
	})
}
