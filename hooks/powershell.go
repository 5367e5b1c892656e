package hooks

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Cursor passes a payload through Windows PowerShell 5.1, unless version 7 is installed.
// That reads the UTF-8 as the system's code page, so "José" arrives as "JosÃ©", and no
// marker or exclusion would match such a folder. It may convert our answer as well.

// undoCodePage repairs each string within a JSON value that page has garbled.
func undoCodePage(value any, page *charmap.Charmap) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = undoCodePage(item, page)
		}
	case []any:
		for i, item := range value {
			value[i] = undoCodePage(item, page)
		}
	case string:
		return originalText(value, page)
	}
	return value
}

// originalText leaves text alone unless its bytes in page are UTF-8, which real text almost never is.
func originalText(text string, page *charmap.Charmap) string {
	raw := make([]byte, 0, len(text))
	for _, r := range text {
		b, known := page.EncodeRune(r)
		if !known && r >= 0xA0 {
			return text
		} else if !known { // Windows reads a byte that the page lacks as the control character of that number
			b = byte(r)
		}
		raw = append(raw, b)
	}
	if !utf8.Valid(raw) {
		return text
	}
	return string(raw)
}
