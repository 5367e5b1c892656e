package plain

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	for _, c := range []struct{ name, in, want string }{
		{"ordinary", "a\tb\né 日本 👩‍💻", "a\tb\né 日本 👩‍💻"},
		{"colour", "\x1b[1;31mred\x1b[0m", "red"},
		{"private mode", "a\x1b[?1049hb", "ab"},
		{"title", "a\x1b]0;title\ab", "ab"},
		{"link", "\x1b]8;;https://example.com\x1b\\text\x1b]8;;\x1b\\", "text"},
		{"device string", "a\x1bPq#0\x1b\\b", "ab"},
		{"charset and reset", "a\x1b(Bb\x1bcc", "abc"},
		{"eight-bit", "a\u009b31mb\u009d0;t\u009cc\u0085", "abc"},
		{"unterminated string", "a\x1b]kept\nand this\a", "akept\nand this"},
		{"cut sequence", "a\x1b[31", "a"},
		{"escape before text", "\x1b日本", "日本"},
		{"controls", "a\x00\b\x7fb\r\n", "ab\n"},
		{"bidi", "a\u202eb\u2066c\u2069", "abc"},
		{"invalid", "a\xff\x9bb", "a\ufffd\ufffdb"},
	} {
		if got := Text(c.in); got != c.want {
			t.Errorf("%s: Text(%q) = %q, want %q", c.name, c.in, got, c.want)
		}
	}
}

func TestLine(t *testing.T) {
	if got := Line(" a\r\n\n\tb \x1b[0m c\u2028d "); got != "a b c d" {
		t.Errorf("got %q", got)
	}
}

func TestCut(t *testing.T) {
	for n, want := range map[int]string{-1: "", 2: "", 3: "…", 4: "a…", 6: "a…", 7: "a日…", 9: "a日…", 10: "a日本語"} {
		if got := Cut("a日本語", n); got != want {
			t.Errorf("Cut at %d = %q, want %q", n, got, want)
		}
	}
}

func TestAnyInputBecomesInert(t *testing.T) {
	pieces := []string{"\x1b", "[", "]", "\\", "\a", "3", "m", "P", " ", "\n", "\xc2", "\x9b", "\u009d", "\u202e", "日"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		in := ""
		for range random.IntN(12) {
			in += pieces[random.IntN(len(pieces))]
		}
		out := Text(in)
		if !utf8.ValidString(out) || strings.ContainsAny(out, "\x1b\a\u009b\u009d\u202e") || Text(out) != out {
			t.Fatalf("Text(%q) = %q", in, out)
		}
		for i, r := range Runes(in) {
			if at, _ := utf8.DecodeRuneInString(in[i:]); at != r {
				t.Fatalf("Runes(%q) puts %q at %d", in, r, i)
			}
		}
	}
}
