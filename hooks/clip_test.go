package hooks

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLongStringsKeepTheirEndsAndTheFieldsAfterThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range [][]string{{"a"}, {`\`}, {`"`}, {"\x01"}, {"💴"}, {"word ", `\`, `"`, "\n", "é", "\x02"}} {
		for _, size := range []int{0, 70_000, 1_000_000} {
			var text strings.Builder
			for text.WriteString("start "); text.Len() < size; {
				text.WriteString(alphabet[random.IntN(len(alphabet))])
			}
			text.WriteString(" and at the very end")
			data, _ := json.Marshal(map[string]string{"a": text.String(), "b": "after"})
			p, err := readPayload(iotest.HalfReader(strings.NewReader(string(data))))
			got := p.text("a")
			if err != nil || p.text("b") != "after" || !strings.HasPrefix(got, "start ") || !strings.HasSuffix(got, "very end") ||
				(got == text.String()) != (size < clipHead) || len(got) > clipHead+clipTail+len(clipMark) {
				t.Errorf("%q to %d bytes: read %d, and %v", alphabet, size, len(got), err)
			}
		}
	}
}
