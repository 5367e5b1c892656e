package hooks

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"aforesaid/internal/text/plain"
)

// readAs returns UTF-8 as Windows reads it in a code page.
func readAs(page *charmap.Charmap, text string) string {
	var read strings.Builder
	for _, b := range []byte(text) {
		r := page.DecodeByte(b)
		if r == utf8.RuneError {
			r = rune(b)
		}
		read.WriteRune(r)
	}
	return read.String()
}

func TestAPayloadThatACodePageGarbledIsRepaired(t *testing.T) {
	const sent = `{"workspace_roots":["/c:/Users/José/Árvíz"],"prompt":"“почему” 日本 😀","loop_count":1,"tool_input":{"command":"echo é"}}`
	want, _ := readPayload(strings.NewReader(sent))
	for _, page := range []*charmap.Charmap{charmap.Windows1250, charmap.Windows1251, charmap.Windows1252} {
		for _, arrived := range []string{"\ufeff" + readAs(page, sent), sent} {
			got, err := readPayload(strings.NewReader(arrived))
			if undoCodePage(map[string]any(got), page); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%v: got %v (%v)", page, got, err)
			}
		}
	}
}

func TestAnAnswerInASCIISaysTheSame(t *testing.T) {
	const text = "é 日本 😀 \\ \"\n"
	encoded, _ := json.Marshal(text)
	escaped, got := []byte(plain.ASCIIJSON(string(encoded))), ""
	if err := json.Unmarshal(escaped, &got); err != nil || got != text || utf8.RuneCount(escaped) != len(escaped) {
		t.Errorf("%s reads as %q (%v)", escaped, got, err)
	}
}
