package transcript

import (
	"cmp"
	"iter"
	"strings"
)

// wholeRecords yields the offset and length of each whole record on a line that
// is not one record. Two writers can join records, and a crash can cut one short.
// isRecord tells a record from an object that is nested in a cut one.
func wholeRecords(line string, isRecord func(object) bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		// Each try may scan to the end of the line, so their sum is bounded.
		budget := 16 * len(line)
		for at := 0; budget > 0; at++ {
			found := strings.Index(line[at:], `{"`)
			if found < 0 {
				return
			}
			at += found
			text, _ := nextValue(line[at:])
			budget -= cmp.Or(len(text), len(line)-at)
			rec, ok := parseObject(text)
			if !ok {
				continue
			}
			before := strings.TrimRight(line[:at], " ")
			maybeNested := before != "" && strings.ContainsAny(before[len(before)-1:], ":[,")
			after := strings.TrimLeft(line[at+len(text):], " ")
			if !maybeNested || (after == "" || after[0] == '{') && isRecord(rec) {
				if !yield(at, len(text)) {
					return
				}
			}
			at += len(text) - 1
		}
	}
}
