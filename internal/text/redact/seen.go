package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"aforesaid/internal/text/plain"
)

// clean returns s as valid UTF-8 without NULs.
func clean(s string) string {
	s = strings.ReplaceAll(s, "\x00", "")
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// shown returns clean text without a terminal's escape sequences.
func shown(s string) string {
	if !plain.HasEscape(s) {
		return s
	}
	lines := strings.Split(s, "\r") // which plain would drop, joining a progress bar's states
	for i := range lines {
		lines[i] = plain.Text(lines[i])
	}
	return strings.Join(lines, "\r")
}

// secrets returns what one pass over s finds, in the order of their starts. The
// rules read s as a person would, but what is no secret keeps its spelling.
func secrets(s string) []span {
	seen := asSeen(s)
	spans := scan(seen)
	if len(seen) == len(s) { // every respelling is shorter
		return spans
	}
	for i, start, end := 0, (cursor{s: s}), (cursor{s: s}); i < len(spans); i++ {
		spans[i] = span{start.seek(spans[i].start), end.seek(spans[i].end)}
	}
	return spans
}

// asSeen respells look-alikes and other scripts' words for a password in ASCII, and leaves out what does not show.
func asSeen(s string) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); i++ {
		if s[i] < 0xc2 && s[i] != '\\' {
			continue
		}
		if as, size := respell(s[i:]); size > 0 {
			out.WriteString(s[copied:i])
			out.WriteString(as)
			copied = i + size
			i = copied - 1
		}
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

// respell returns how the first size bytes of s are read, or no size if as they are.
func respell(s string) (as string, size int) {
	if s[0] == '\\' { // a colour, as JSON or source code spells it
		for _, escape := range [...]string{`\u001b[`, `\x1b[`, `\033[`, `\e[`} {
			if !hasPrefixFold(s, escape) {
				continue
			}
			if end := skip(s, len(escape), 24, func(c byte) bool { return isDigit(c) || c == ';' }); byteAt(s, end) == 'm' || byteAt(s, end) == 'K' {
				return "", end + 1
			}
		}
		return "", 0
	}
	for _, word := range [...]string{"密码", "密碼", "パスワード", "비밀번호", "пароль", "Пароль"} {
		if s[0] == word[0] && strings.HasPrefix(s, word) && anyOf(s[len(word):], strings.HasPrefix, ":", "：", "=") {
			return "pwd", len(word)
		}
	}
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case r < utf8.RuneSelf:
		return "", 0
	case r == '“', r == '”', r == '„', r == '«', r == '»':
		return `"`, size
	case r == '‘', r == '’':
		return "'", size
	case r == '│', r == '┃':
		return "|", size
	case r == '：', r == '＝', r == '＂', r == '＇':
		return string(r - '：' + ':'), size
	case unicode.Is(unicode.Zs, r):
		return " ", size
	case unicode.Is(unicode.Cf, r):
		return "", size
	}
	return "", 0
}

// A cursor turns rising offsets in asSeen(s) into offsets in s.
type cursor struct {
	s        string
	at, seen int
}

func (c *cursor) seek(seen int) int {
	for c.seen < seen {
		as, size := respell(c.s[c.at:])
		if size == 0 {
			as, size = c.s[c.at:c.at+1], 1
		}
		c.at, c.seen = c.at+size, c.seen+len(as)
	}
	return c.at
}
