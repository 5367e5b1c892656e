package jsonedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"aforesaid/internal/base/disk"
)

func parse(t *testing.T, raw string) *Doc {
	t.Helper()
	doc, err := Parse("s.json", []byte(raw))
	must(t, err)
	return doc
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnAdditionLooksLikeItsNeighbours(t *testing.T) {
	for before, want := range map[string]string{
		"":                             "{\n  \"k\": [\n    \"é\"\n  ]\n}\n",
		"// only":                      "// only\n{\n  \"k\": [\n    \"é\"\n  ]\n}\n",
		`{"a":1}`:                      `{"a":1,"k":["é"]}`,
		`{ "k": [1] }`:                 `{ "k": [1, "é"] }`,
		"{\r\n\t\"a\": 1 // a \r\n}":   "{\r\n\t\"a\": 1, // a \r\n\t\"k\": [\r\n\t\t\"é\"\r\n\t]\r\n}",
		"{\r \"k\": [ // x\r ]\r}":     "{\r \"k\": [ // x\r  \"é\"\r ]\r}",
		"\ufeff{\"k\":[]}":             "\ufeff{\"k\":[\"é\"]}",
		"{\"k\":[\"\xe9\"]} // \xe9":   "{\"k\":[\"\xe9\",\"\\u00e9\"]} // \xe9",
		`{"n":1.0e+2,"\u006b":["\/"]}`: `{"n":1.0e+2,"\u006b":["\/","é"]}`,
	} {
		doc := parse(t, before)
		must(t, doc.Root().Key("k").Append("é"))
		if got := string(doc.Bytes()); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

func TestRemovalKeepsComments(t *testing.T) {
	for before, want := range map[string]string{
		"{\n  \"k\": 1\n}":                               "{}",
		"{\n  \"k\": 1,\n  \"b\": 2\n}":                  "{\n  \"b\": 2\n}",
		"{\n  \"a\": 1, // a\n  \"k\": 2\n}":             "{\n  \"a\": 1 // a\n}",
		"{\n  // k\n  \"k\": 1,\n  // b\n  \"b\": 2\n}":  "{\n  // k\n  // b\n  \"b\": 2\n}",
		"{\"a\": 1, // a\n\"k\": 2}":                     "{\"a\": 1 // a\n}",
		"{\"a\": 1 /* , */ , \"k\": 2 /* , */, \"b\":3}": "{\"a\": 1 /* , */ , /* , */ \"b\":3}",
	} {
		doc := parse(t, before)
		must(t, doc.Root().Key("k").Remove())
		if got := string(doc.Bytes()); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for raw, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":     "s.json:3: not valid JSON",
		"{\n\"a\": [1,\n\n":          "s.json:2: not valid JSON: the file ends too early",
		"{\r\"a\": 1,\r}":            "s.json:2: not valid JSON: a comma follows the last item",
		"\n[]":                       "s.json:2: expected an object, found a list",
		"{\"key\": hunter2}":         "s.json:1: not valid JSON: invalid literal",
		"\xff\xfe{\x00}":             "s.json: damaged UTF-16",
		strings.Repeat("[", 1<<24):   "s.json: not valid JSON",
		"{\x00}\x00":                 "s.json: it holds zero bytes, as UTF-16 without a byte order mark does",
		"{}\n{}":                     "s.json:2: not valid JSON",
		"{\"a\":1}\n/* never closed": "s.json:2: not valid JSON",
	} {
		if _, err := Parse("s.json", []byte(raw)); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %s", raw, err, want)
		}
	}
}

// meaning decodes a document without using the editor's own lookups.
func meaning(t *testing.T, raw []byte) (value map[string]any) {
	t.Helper()
	text, _, err := disk.TextToEdit(raw)
	must(t, err)
	text, err = hujson.Standardize(parserView(text))
	must(t, err)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	must(t, decoder.Decode(&value))
	return value
}

// checkEdits holds for every document: adding a member changes only that, and
// can be undone to the byte; removing any member changes only that.
func checkEdits(t *testing.T, raw []byte) {
	t.Helper()
	doc := parse(t, string(raw))
	before, keys := doc.Bytes(), doc.Root().Keys()
	want := meaning(t, before)
	if len(keys) > 0 && !bytes.Equal(before, raw) {
		t.Fatalf("reading changed %q to %q", raw, before)
	}
	if len(keys) != len(want) || slices.Contains(keys, "ours") || slices.ContainsFunc(keys, func(k string) bool { _, ok := want[k]; return !ok }) {
		return // a repeated name shows another value once it is removed
	}
	ours := doc.Root().Key("ours")
	must(t, ours.Key("list").Append("é\"\n"))
	must(t, ours.Key("list").Append(true))
	want["ours"] = map[string]any{"list": []any{"é\"\n", true}}
	if got := meaning(t, doc.Bytes()); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q became %q", raw, doc.Bytes())
	}
	must(t, ours.Remove())
	delete(want, "ours")
	if len(keys) > 0 && !bytes.Equal(doc.Bytes(), raw) {
		t.Fatalf("%q came back as %q", raw, doc.Bytes())
	}
	for _, key := range keys {
		doc := parse(t, string(raw))
		must(t, doc.Root().Key(key).Remove())
		got := meaning(t, doc.Bytes())
		if _, stayed := got[key]; stayed {
			t.Fatalf("%q stayed in %q", key, doc.Bytes())
		}
		if got[key] = want[key]; !reflect.DeepEqual(got, want) {
			t.Fatalf("without %q, %q became %q", key, raw, doc.Bytes())
		}
	}
}

func TestRandomDocumentsSurviveEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	gap := func() string {
		return pick("", "", " ", "\n", "\n  ", " \n\n\t", " // a, \"b\" }\n", "/* ], */", "\n/* é\n */ ")
	}
	var value func(depth int, object bool) string
	value = func(depth int, object bool) string {
		if depth == 0 {
			return pick("1", "-0.50e1", "null", `"// no"`, `"\u00e9 日本 😀"`, "true")
		}
		var parts []string
		for i := range random.IntN(4) {
			name := ""
			if object {
				name = fmt.Sprintf(`"k%d"%s:%s`, i, gap(), gap())
			}
			parts = append(parts, gap()+name+value(random.IntN(depth), random.IntN(2) == 0)+gap())
		}
		if object {
			return "{" + strings.Join(parts, ",") + gap() + "}"
		}
		return "[" + strings.Join(parts, ",") + gap() + "]"
	}
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	for range 2000 {
		text := strings.ReplaceAll(gap()+value(3, true)+gap(), "\n", pick("\n", "\r\n", "\r"))
		raw, err := encodings[random.IntN(len(encodings))].NewEncoder().Bytes([]byte(text))
		must(t, err)
		checkEdits(t, raw)
	}
}

func FuzzEdits(f *testing.F) {
	for _, seed := range []string{"", `{"a":[1,{"b":null}]}`, "\ufeff{\r\n\t\"a\": 1 // \xe9\r\n}", "{/**/\"a\"//\n:1//\n,\"b\":{}}", "\xff\xfe{\x00}\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		if _, err := Parse("s.json", raw); err == nil {
			checkEdits(t, raw)
		} else if !strings.HasPrefix(err.Error(), "s.json:") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
