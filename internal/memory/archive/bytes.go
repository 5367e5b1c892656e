package archive

import (
	"strings"
	"unicode/utf8"
)

// A path need not be UTF-8, and JSON would give all its stray bytes one spelling, so that
// two files became one. Each is written as a code point of the last private plane.
const strayBytes = 0x10FF00

func escapeStray(path string) string {
	var out strings.Builder
	for len(path) > 0 {
		r, size := utf8.DecodeRuneInString(path)
		if r == utf8.RuneError && size == 1 {
			r = strayBytes + rune(path[0])
		}
		out.WriteRune(r)
		path = path[size:]
	}
	return out.String()
}

func restoreStray(path string) string {
	var out strings.Builder
	for _, r := range path {
		if r >= strayBytes+utf8.RuneSelf {
			out.WriteByte(byte(r - strayBytes))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// respellPaths changes the fields of a record that come from the names of files.
func respellPaths(record Record, respell func(string) string) {
	for _, path := range record.facts().paths {
		*path = respell(*path)
	}
}
