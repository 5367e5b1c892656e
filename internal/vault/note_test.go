package vault

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

func TestANoteReadsAlikeHoweverItIsSaved(t *testing.T) {
	const clean = "---\nid: 000000000123\nkind: decision\ncreated: 2026-03-14T09:30:00\nsupersedes: old note\ntags: [a, b]\n---\n\n  Café.\n\n---\nMore.\n"
	want := Note{
		ID: "000000000123", Kind: "decision", Created: time.Date(2026, 3, 14, 9, 30, 0, 0, time.Local), Supersedes: "old note",
		Labels: []string{"a", "b"}, Text: "  Café.\n\n---\nMore.",
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, file := range map[string]string{
		"clean": clean, "UTF-16": string(wide), "BOM and CRLF": "\ufeff" + with("\n", "\r\n"), "Windows-1252": with("é", "\xe9"),
		"spacing":       "\n" + with("---\ni", "--- \ni", ": ", ":\u00a0", "---\n\n", "---\t\n"),
		"a stray NUL":   with("é.", "é.\x00"),
		"capitals":      with("kind: d", "Kind: D"),
		"Obsidian's":    with("000000000123", `"000000000123"`, "09:30:00", "09:30", "old note", `"[[x/Old note.md|this]]"`, " [a, b]", "\n  - a\n  - b\ncssclasses:\nsubject:"),
		"a bare link":   with("old note", "[[Old note]]"),
		"tabs in lists": with(" [a, b]", "\n\t- a\n\t- b"),
	} {
		if got, err := Parse([]byte(file)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestABrokenNoteSaysWhyWithoutQuotingIt(t *testing.T) {
	for file, want := range map[string]string{
		"---\nid: x\nsecret":                     "no closing",
		"---\nid: x\nkind: secret: y\n---\n":     "line 3",
		"---\nid: *secret\n---\n":                "YAML",
		"---\nsecret\n---\n":                     "key: value",
		"\x00\xff\xfe\x01secret\x02":             "not text",
		"secret\x00\x00 and some more text here": "not text",
	} {
		if _, err := Parse([]byte(file)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: want %q, got %v", file, want, err)
		}
	}
}

func TestNoValueBreaksTheFrontMatter(t *testing.T) {
	pieces := []string{"---", "...", "\n", "\r", ": ", " ", "#", `"`, "'", `\`, "[[", "*a", "&a", "null", "1e3", "id: x", "\t", "\u2028", "\u0085", "\u00a0", "\x7f", "\x1b", "池", "\ufeff"}
	random := rand.New(rand.NewPCG(1, 2))
	value := func() string {
		text := "x"
		for range random.IntN(40) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text + "x"
	}
	for range 500 {
		want := Note{ID: "123456789012", Kind: "quote", Dir: value(), Session: value(), Labels: []string{value()}, Text: "---\n" + strings.ReplaceAll(value(), "\r", "")}
		raw, err := want.Render()
		got, parseErr := Parse(raw)
		if got.Created = want.Created; err != nil || parseErr != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q came back as %q: %v, %v", want.Dir+want.Session, got.Dir+got.Session, err, parseErr)
		}
	}
}
