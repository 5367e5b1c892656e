package redact

import "strings"

// lookahead is how far a rule reads to decide whether something is a secret.
const lookahead = 256

func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isLower(c byte) bool     { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool     { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool    { return isLower(c | 0x20) }
func isAlnum(c byte) bool     { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool       { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isUpperNum(c byte) bool  { return isUpper(c) || isDigit(c) }
func isWord(c byte) bool      { return isAlnum(c) || c == '_' }
func isBase64URL(c byte) bool { return isWord(c) || c == '-' }
func isDotted(c byte) bool    { return isBase64URL(c) || c == '.' }
func isURLPath(c byte) bool   { return isBase64URL(c) || c == '/' }
func isBase64(c byte) bool    { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isTokenChar(c byte) bool { return isDotted(c) || isBase64(c) || c == '~' || c == '%' }
func isBlank(c byte) bool     { return c == ' ' || c == '\t' }
func isQuote(c byte) bool     { return c == '"' || c == '\'' || c == '`' }

// isBare reports whether c can be part of an unquoted value.
func isBare(c byte) bool { return c > ' ' && c < 0x7f && !isQuote(c) && c != '\\' }

// byteAt returns 0 outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// skip returns the end of the run of at most limit bytes in class that starts at i.
func skip(s string, i, limit int, class func(byte) bool) int {
	for end := min(len(s), i+limit); i < end && class(s[i]); {
		i++
	}
	return i
}

// skipBack returns the start of the run of at most limit bytes in class that ends at i.
func skipBack(s string, i, limit int, class func(byte) bool) int {
	for start := max(0, i-limit); i > start && class(s[i-1]); {
		i--
	}
	return i
}

func count(s string, class func(byte) bool) (n int) {
	for i := range len(s) {
		if class(s[i]) {
			n++
		}
	}
	return n
}

func all(s string, class func(byte) bool) bool { return skip(s, 0, len(s), class) == len(s) }

func longestRun(s string, class func(byte) bool) (longest int) {
	for i := 0; i < len(s); i++ {
		end := skip(s, i, len(s), class)
		longest = max(longest, end-i)
		i = end
	}
	return longest
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// anyOf reports whether test(s, word) holds for one of words.
func anyOf(s string, test func(s, word string) bool, words ...string) bool {
	for _, word := range words {
		if test(s, word) {
			return true
		}
	}
	return false
}

// startsWord reports whether a word can start at i. Escapes (\n, %3D, \u0022 and
// terminal colours) end in a letter or digit, yet separate words.
func startsWord(s string, i int) bool {
	switch {
	case !isAlnum(byteAt(s, i-1)), byteAt(s, i-2) == '\\', byteAt(s, i-3) == '%', byteAt(s, i-6) == '\\' && s[i-5] == 'u':
		return true
	case s[i-1] == 'm' || s[i-1] == 'K':
		start := skipBack(s, i-1, 24, func(c byte) bool { return isDigit(c) || c == ';' })
		return byteAt(s, start-1) == '['
	}
	return false
}

// commandBefore returns the nearby part of the shell line that ends at i.
func commandBefore(s string, i int) string {
	start := i
	for start > max(0, i-4*lookahead) && (s[start-1] != '\n' || byteAt(s, start-2) == '\\') {
		start--
	}
	return s[start:i]
}
